"""The one way from inputs to recorded files, for every packaging command and for `pkg build`."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
from zlib_ng import zlib_ng

from packager.containers.output_folder import OutputFolder, UnrecordedFolder, open_output_folder
from packager.containers.scan import Scanner
from packager.containers.write import Writer
from packager.core.errors import PkgError, UsageError
from packager.core.finding import Finding
from packager.core.sidecars import SBOM_SUFFIX
from packager.core.stamp import Stamp
from packager.core.stamping import StampRequest, source_date
from packager.model.manifest import CHECKSUMS, MANIFEST, Artifact, ArtifactKind, Manifest, require_file_name
from packager.model.output import OutputSpec
from packager.model.tree import kind_of
from packager.steps.build_identity import LazyStamp, checkout_commit
from packager.steps.planning import PlannedOutput, plan_outputs, with_own_tests
from packager.steps.superseding import ConfigRun, input_globs, maker_of, superseded, without_false_provenance
from packager.steps.writing import planned_artifacts, write_outputs

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """What all the outputs of one command share."""

    out: Path | None = None
    stamp: StampRequest = field(default_factory=StampRequest)
    clean: bool = False
    dry_run: bool = False
    jobs: int | None = None
    level: int | None = None

    def __post_init__(self) -> None:
        if not (self.level in (None, *range(20)) and (self.jobs is None or self.jobs > 0)):
            raise UsageError("the level must be 0 to 19, and the number of jobs 1 or more")

    @property
    def path(self) -> Path:
        return self.out or Path("dist")

    @property
    def file(self) -> str | None:
        """The one file's name, where `out` is not a folder."""
        return self.path.name if kind_of(self.path.name) != "file" and not self.path.is_dir() else None


@dataclass(frozen=True, slots=True, kw_only=True)
class PackagedFile:
    """A file that was written. After a dry run it has no size and no digest."""

    name: str
    path: Path
    kind: ArtifactKind
    platforms: tuple[str, ...]
    published: bool
    size: int | None = None
    sha256: str | None = None


@dataclass(frozen=True, slots=True)
class Packaged:
    """The files of one packaging command, the findings that did not stop it, and its stamp if it needed one."""

    artifacts: tuple[PackagedFile, ...]
    findings: tuple[Finding, ...]
    stamp: Stamp | None


def package(outputs: Sequence[OutputSpec], run: Run, config: ConfigRun | None = None) -> Packaged:
    """Plan and check all outputs, and only then write any."""
    with _held_folder(run) as folder, Scanner(jobs=run.jobs, skip=_own_files(folder, run)) as scanner:
        earlier = Manifest() if run.clean else folder.manifest
        commit = None if run.file else checkout_commit(earlier, folder.path)
        stamp = LazyStamp(run.stamp, earlier.stamp, folder.path)
        orders = plan_outputs(outputs, scanner, stamp, run.file, lambda output: maker_of(output, folder.path, config))
        globs = input_globs(outputs, folder.path)
        outdated = superseded(earlier.artifacts, list(planned_artifacts(orders)), globs, config)
        untouched = earlier.without(outdated)
        planned = list(planned_artifacts(with_own_tests(orders, untouched)))
        _require_distinct_names(planned, orders)
        names = [artifact.name for artifact in planned]
        removed = outdated.difference(names)  # The other outdated files are overwritten.
        kept = earlier.without(removed)
        _spare_inputs(orders, folder.path, {*names, *(folder.manifest.file_names - kept.file_names)})
        findings = [finding for order in orders for finding in order.findings]
        _report_earlier_files(removed, names, run)
        if run.dry_run:
            files = tuple(replace(_packaged_file(each, folder.path), size=None, sha256=None) for each in planned)
            return Packaged(files, tuple(findings), stamp.taken)

        orders = with_own_tests([order.with_signed_binaries(scanner) for order in orders], untouched)
        writer = Writer(jobs=scanner.jobs, level=run.level, time=source_date())
        written, late_findings = write_outputs(orders, writer, folder, scanner.scratch, stamp.taken)
        manifest = msgspec.structs.replace(
            kept.adding(written).made_from([source for order in orders for source in order.sources]),
            stamp=stamp.taken or earlier.stamp,
            commit=commit,
            tools=earlier.tools | _codec_versions(names),
        )
        staged = {artifact.name: path for artifact, path in written.items()}
        folder.commit(without_false_provenance(manifest, earlier), staged)
    artifacts = tuple(_packaged_file(artifact, folder.path) for artifact in written)
    return Packaged(artifacts, (*findings, *late_findings), stamp.taken)


def _report_earlier_files(outdated: Iterable[str], names: Sequence[str], run: Run) -> None:
    verb = "would remove" if run.dry_run else "removing"
    for name in sorted(outdated):
        log.info("%s %s, which an earlier run made and this one replaces", verb, name)
    # Beside a file that `-o` names nothing is recorded, and so nothing is removed.
    if run.file and (sbom := run.path.with_name(run.file + SBOM_SUFFIX)).exists() and sbom.name not in names:
        log.warning("%s describes an earlier %s: delete it, or pass --sbom", sbom, run.file)


def _held_folder(run: Run) -> AbstractContextManager[OutputFolder]:
    path, kind = (run.path.parent, UnrecordedFolder) if run.file else (run.path, OutputFolder)
    return nullcontext(kind(path)) if run.dry_run else open_output_folder(path, kind)


def _own_files(folder: OutputFolder, run: Run) -> list[Path]:
    """What must never be packed into itself, even where an input is the output folder or lies around it."""
    if run.file:
        return [run.path, run.path.with_name(run.file + SBOM_SUFFIX)]
    return [run.path, *(run.path / name for name in (MANIFEST, CHECKSUMS, *folder.manifest.file_names))]


def _require_distinct_names(planned: Iterable[Artifact], orders: Sequence[PlannedOutput]) -> None:
    """Names that differ only in letter case are one name on Windows and macOS."""
    taken = set()
    for name in (artifact.name for artifact in planned):
        require_file_name(name, "an output would be named")
        if name.lower() in (MANIFEST, CHECKSUMS.lower()):
            raise PkgError(f"an output would be named {name}, which is pkg's own file")
        if name.lower() in taken:
            rivals = (plan for order in orders for plan in order.plans if plan.name.lower() == name.lower())
            details = [f"one from {plan.tree.origin}" for plan in rivals if plan.tree.origin]
            hint = "tell them apart with --name, --variant or {platform} in --file, or join them with --merge"
            raise PkgError(f"two outputs would be named {name}", details=details, hint=hint)
        taken.add(name.lower())


def _spare_inputs(orders: Iterable[PlannedOutput], folder: Path, changing: Iterable[str]) -> None:
    present = [folder / name for name in changing if (folder / name).exists()]
    names = tuple(path.name.lower() for path in present)
    read = {file for order in orders for file in order.files_read if file.lower().endswith(names)} if names else ()
    if hit := sorted(str(path) for path in present if any(path.samefile(file) for file in read)):
        hint = "inputs are never changed: write to another folder with --out"
        raise PkgError("an input would be replaced or removed", details=hit, hint=hint)


def _codec_versions(names: Iterable[str]) -> dict[str, str]:
    versions = {"zlib-ng": str(zlib_ng.ZLIBNG_RUNTIME_VERSION)}
    if any(name.lower().endswith(".zst") for name in names):
        import zstandard

        versions["zstd"] = ".".join(map(str, zstandard.ZSTD_VERSION))
    return versions


def _packaged_file(artifact: Artifact, folder: Path) -> PackagedFile:
    return PackagedFile(
        name=artifact.name,
        path=folder / artifact.name,
        kind=artifact.known_kind,
        platforms=artifact.platforms,
        published=artifact.published,
        size=artifact.size,
        sha256=artifact.sha256,
    )
