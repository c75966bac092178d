"""Decide what happens to each binary of a package: the edits of `--repair`, `--strip` and `--clear-execstack`."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from packager.checks.debug_symbols import embedded_symbols
from packager.checks.hygiene import executable_stacks
from packager.core.file_names import file_name
from packager.core.rule_ids import RuleId
from packager.editing.edits import Edits
from packager.linking.loader import PlacedBinary
from packager.linking.package_view import PackageView
from packager.model.entry import Entry
from packager.model.links import alias_groups
from packager.model.output_spec import OutputSpec
from packager.transforms.repair.findings import Reason, paths_to_mend
from packager.transforms.repair.linkage import LinkageRepair


@dataclass(frozen=True, slots=True)
class FileRepair:
    """All that is done to one file."""

    entry: Entry
    path: str
    """Its path afterwards."""
    edits: tuple[Edits | None, ...]
    """One for each of the file's binaries. None for a slice that stays as it is."""
    debug_file: str | None
    """The path in the symbols zip that its debug information moves to."""
    reasons: tuple[Reason, ...]

    @property
    def debug_link(self) -> str | None:
        return self.debug_file and file_name(self.debug_file)

    @property
    def key(self) -> str:
        """Equal for repairs that give the same bytes, as those of a JAR and of its classifier JARs do."""
        return repr((self.entry.blob.sha256, self.edits, self.debug_link))

    @property
    def voids_signature(self) -> bool:
        return any(edits and each.has_signer for each, edits in zip(self.entry.blob.binaries, self.edits, strict=True))


def plan_repairs(view: PackageView, spec: OutputSpec) -> Iterator[FileRepair]:
    linkage = LinkageRepair(view) if spec.repair else None
    with_exec_stack = paths_to_mend(view, executable_stacks) if spec.clear_execstack else set()
    debug_files = _debug_files(view, linkage) if spec.strip else {}
    for entry in (each for each in view.code if each.blob.native):
        all_edits: list[Edits | None] = []
        all_reasons: list[Reason] = []
        for binary in entry.blob.binaries:
            placed = PlacedBinary(entry, binary, view.format.loaded_path(entry.path))
            edits, reasons = linkage.edits(placed) if linkage and binary.is_native else (Edits(), [])
            if entry.path in with_exec_stack and binary.exec_stack:
                edits = replace(edits, clear_exec_stack=True)
                reasons.append(Reason(RuleId.EXEC_STACK, entry.path, "no longer asks for an executable stack"))
            all_edits.append(edits if reasons else None)
            all_reasons += reasons
        if debug_file := debug_files.get(entry.path):
            message = f"has its debug information in {debug_file} of the symbols zip"
            all_reasons.append(Reason(RuleId.DEBUG_SYMBOLS, entry.path, message))
        if all_reasons:
            path = linkage.new_path(entry) if linkage else entry.path
            yield FileRepair(entry, path, tuple(all_edits), debug_file, tuple(all_reasons))


def _debug_files(view: PackageView, linkage: LinkageRepair | None) -> dict[str, str]:
    """The debug file for each path. The copies of a library in one folder share one, so that they stay identical."""
    paths = paths_to_mend(view, embedded_symbols)
    debug_files: dict[str, str] = {}
    for copies in alias_groups(entry for entry in view.code if entry.path in paths):
        path = linkage.new_path(copies[0]) if linkage else copies[0].path
        debug_files |= {entry.path: f"{view.format.unpacked_path(path)}.debug" for entry in copies}
    return debug_files
