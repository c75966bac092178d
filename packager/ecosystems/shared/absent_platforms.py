"""The platforms that inputs claim by their names, and whether a package bears them out."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from packager.core.finding import Finding, Severity
from packager.core.platforms import Platform, named_in
from packager.core.rule_ids import RuleId
from packager.model.entry import Entry
from packager.model.file_platforms import named_platforms
from packager.model.tree import Tree


class Claimed(NamedTuple):
    """A file, and the platforms that it is taken to be for."""

    entry: Entry
    platforms: tuple[Platform, ...]


def absent_platforms(
    inputs: Iterable[Tree], packaged: Iterable[Entry], severity: Severity, excused: Collection[Platform] = ()
) -> Iterator[Finding]:
    """An input, or a folder at its top, that is named for a platform promises a library for it."""
    binaries = [binary for entry in packaged if entry.blob.binaries for binary in entry.blob.native]
    for tree in inputs:
        tops = {entry.path.partition("/")[0] for entry in tree.entries if "/" in entry.path}
        promises = {f"{tree.origin}/{folder}": named_in(folder) for folder in sorted({*tops, *tree.folders})}
        for origin, platforms in (promises | {tree.origin: () if tree.stated else named_platforms(tree)}).items():
            for platform in platforms:
                if platform not in excused and not any(binary.runs_on(platform) for binary in binaries):
                    message = f"it is named for {platform}, but no library for that platform would be packaged"
                    yield Finding(RuleId.MISSING_PLATFORM, severity, origin, message)
