"""The one way from inputs to recorded files, for every packaging command and for `pkg build`."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from zlib_ng import zlib_ng

from packager.archives.plan import Plan
from packager.archives.scan import Scanner
from packager.archives.tree import kind_of
from packager.archives.write import Writer
from packager.core.errors import PkgError, UsageError
from packager.core.finding import Finding
from packager.core.manifest import CHECKSUMS, MANIFEST, Artifact, ArtifactKind, Manifest, require_file_name
from packager.core.output_folder import OutputFolder, UnrecordedFolder, open_output_folder
from packager.core.stamp import Stamp
from packager.core.stamping import StampRequest, source_date
from packager.formats.output import Output
from packager.steps.build_identity import LazyStamp, checkout_commit
from packager.steps.orders import Order, plan_orders
from packager.steps.writing import write_orders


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


def package(outputs: Sequence[Output], run: Run) -> Packaged:
    """Plan and check all outputs, and only then write any."""
    with _held_folder(run) as folder, Scanner(jobs=run.jobs, skip=_own_files(folder, run)) as scanner:
        earlier = Manifest() if run.clean else folder.manifest
        commit = None if run.file else checkout_commit(earlier, folder.path)
        stamp = LazyStamp(run.stamp, earlier.stamp, folder.path)
        orders = plan_orders(outputs, scanner, stamp, run.file)
        names = _distinct_names(orders)
        _spare_inputs(orders, folder.path, {*names, *(folder.manifest.file_names - earlier.file_names)})
        findings = [finding for order in orders for finding in order.findings]
        if run.dry_run:
            planned = [each for order in orders for each in _planned_files(order, folder.path)]
            return Packaged(tuple(planned), tuple(findings), stamp.taken)

        orders = [order.with_signed_binaries(scanner) for order in orders]
        writer = Writer(jobs=scanner.jobs, level=run.level, time=source_date())
        written, late_findings = write_orders(orders, writer, folder, scanner.scratch, stamp.taken)
        manifest = msgspec.structs.replace(
            earlier.adding(written).made_from([source for order in orders for source in order.sources]),
            stamp=stamp.taken or earlier.stamp,
            commit=commit,
            tools=earlier.tools | _codec_versions(names),
        )
        folder.commit(manifest, {artifact.name: staged for artifact, staged in written.items()})
    artifacts = tuple(_written_file(artifact, folder.path) for artifact in written)
    return Packaged(artifacts, (*findings, *late_findings), stamp.taken)


def _held_folder(run: Run) -> AbstractContextManager[OutputFolder]:
    path, kind = (run.path.parent, UnrecordedFolder) if run.file else (run.path, OutputFolder)
    return nullcontext(kind(path)) if run.dry_run else open_output_folder(path, kind)


def _own_files(folder: OutputFolder, run: Run) -> list[Path]:
    """What must never be packed into itself, even where an input is the output folder or lies around it."""
    if run.file:
        return [run.path, run.path.with_name(f"{run.file}.cdx.json")]
    return [run.path, *(run.path / name for name in (MANIFEST, CHECKSUMS, *folder.manifest.file_names))]


def _distinct_names(orders: Iterable[Order]) -> list[str]:
    """Names that differ only in letter case are one name on Windows and macOS."""
    plans: dict[str, Plan] = {}
    for order in orders:
        for plan in order.plans:
            require_file_name(plan.name, "an output would be named")
            if plan.name.lower() in (MANIFEST, CHECKSUMS.lower()):
                raise PkgError(f"an output would be named {plan.name}, which is pkg's own file")
            if (first := plans.setdefault(plan.name.lower(), plan)) is not plan:
                details = [f"one from {origin}" for origin in (first.tree.origin, plan.tree.origin) if origin]
                hint = "tell them apart with --name, --variant or {platform} in --file, or join them with --merge"
                raise PkgError(f"two outputs would be named {plan.name}", details=details, hint=hint)
    return [plan.name for plan in plans.values()]


def _spare_inputs(orders: Iterable[Order], folder: Path, changing: Iterable[str]) -> None:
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


def _planned_files(order: Order, folder: Path) -> Iterable[PackagedFile]:
    for plan in order.plans:
        described: dict[str, ArtifactKind] = {f"{plan.name}.cdx.json": "sbom"} if order.describes(plan) else {}
        for name, kind in ({plan.name: plan.kind} | described).items():
            platforms = tuple(map(str, plan.platforms))
            yield PackagedFile(name=name, path=folder / name, kind=kind, platforms=platforms, published=plan.published)


def _written_file(artifact: Artifact, folder: Path) -> PackagedFile:
    return PackagedFile(
        name=artifact.name,
        path=folder / artifact.name,
        kind=artifact.kind,
        platforms=artifact.platforms,
        published=artifact.published,
        size=artifact.size,
        sha256=artifact.sha256,
    )
