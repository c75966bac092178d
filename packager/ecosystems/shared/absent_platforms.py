"""Report platforms that an input is named for, but that the package has no library for."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from packager.core.finding import Finding, Severity
from packager.core.platforms import Platform, named_in
from packager.core.rule_ids import RuleId
from packager.model.entry import Entry
from packager.model.file_platforms import input_name_platforms
from packager.model.tree import Tree


class PlatformFile(NamedTuple):
    """A file, and the platforms that it is packaged for."""

    entry: Entry
    platforms: tuple[Platform, ...]


def absent_platforms(
    inputs: Iterable[Tree], packaged: Iterable[Entry], severity: Severity, excused: Collection[Platform] = ()
) -> Iterator[Finding]:
    """Report each input, or top-level folder of one, that is named for a platform with no packaged library.

    Platforms in `excused` are not reported.
    """
    binaries = [binary for entry in packaged if entry.blob.binaries for binary in entry.blob.native]
    for tree in inputs:
        top_folders = {entry.path.partition("/")[0] for entry in tree.entries if "/" in entry.path}
        declared = {f"{tree.origin}/{folder}": named_in(folder) for folder in sorted({*top_folders, *tree.folders})}
        for origin, platforms in (declared | {tree.origin: () if tree.stated else input_name_platforms(tree)}).items():
            for platform in platforms:
                if platform not in excused and not any(binary.runs_on(platform) for binary in binaries):
                    message = f"it is named for {platform}, but no library for that platform would be packaged"
                    yield Finding(RuleId.MISSING_PLATFORM, severity, origin, message)
