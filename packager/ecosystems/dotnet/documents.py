"""Choose the one copy that a package gets of the files that every platform's build has: headers and licences."""

from collections.abc import Iterable, Mapping, Sequence

from packager.core.file_names import file_name
from packager.core.finding import Finding
from packager.core.platforms import Platform
from packager.core.rule_ids import RuleId
from packager.ecosystems.shared.prebuilt import Build, is_licence
from packager.model.entry import Entry
from packager.model.tree import Tree


def collect_licences(
    builds: Mapping[Platform, Build], trees: Iterable[Tree], present: Iterable[Entry]
) -> tuple[list[Entry], tuple[Finding, ...]]:
    """The licence files that the package does not have yet: those of the builds or, without any, of the trees."""
    given = {entry.path.lower() for entry in present}
    if not builds:
        near_top = (each for tree in trees for each in tree.entries if each.path.count("/") <= 1)
        named = (each.at(file_name(each.path)) for each in near_top)
        return [each for each in named if is_licence(each.path) and each.path.lower() not in given], ()
    return merge_platform_copies(
        {
            platform: [each for each in build.licences if each.path.lower() not in given]
            for platform, build in builds.items()
        }
    )


def merge_platform_copies(files: Mapping[Platform, Sequence[Entry]]) -> tuple[list[Entry], tuple[Finding, ...]]:
    """Reduce files that every platform has, such as headers, to one copy, with a note if the systems' copies differ.

    They often differ in their line endings. The Windows copy is preferred, because only Visual C++ reads a package's
    headers.
    """
    systems: dict[str, str] = {}
    taken: list[Entry] = []
    for platform in sorted(files, key=lambda platform: (platform.os != "win", platform)):
        taken += [entry for entry in files[platform] if systems.setdefault(entry.path, platform.os) == platform.os]
    kept = {(entry.path, entry.blob.sha256) for entry in taken}
    differing = sorted(
        {each.path for own in files.values() for each in own if (each.path, each.blob.sha256) not in kept}
    )
    if not differing:
        return taken, ()
    others = f", as do {len(differing) - 1} more" if differing[1:] else ""
    message = f"differs between systems{others}; the package has the copy for {systems[differing[0]]}"
    return taken, (Finding.note(RuleId.CONFLICT, differing[0], message),)
