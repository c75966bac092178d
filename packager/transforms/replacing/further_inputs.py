"""A `--replace` input whose binaries replace none: it is packaged with the others, and wins where files conflict."""

from collections import defaultdict
from collections.abc import Sequence

from packager.core.file_names import file_name
from packager.model.entry import Entry
from packager.model.plan import Plan
from packager.model.tree import Tree
from packager.transforms.replacing.binaries import looks_renamed
from packager.transforms.replacing.conventions import Conventions
from packager.transforms.replacing.edits import Swap
from packager.transforms.replacing.libraries import Library
from packager.transforms.replacing.matching import Matches


def is_further_input(
    fix: Sequence[Tree], matched: Matches, trees: Sequence[Tree], old: Sequence[Library], conventions: Conventions
) -> bool:
    """Only the plans show whether it does conflict. This rules out what is more likely a hotfix that went astray."""
    if not matched or any(matched.values()):
        return False
    if not conventions.joins_inputs and any(tree.format.is_package for tree in trees):
        return False
    if any(each.shares_platform(new) and looks_renamed(each, new) for new in matched for each in old):
        return False
    own = {file_name(entry.path) for tree in fix for entry in tree.entries if not entry.blob.native}
    return any(file_name(entry.path) in own for tree in trees for entry in tree.entries)


def win_conflicts(plan: Plan, fix: Sequence[Tree]) -> tuple[Plan, list[Swap]]:
    """The plan without the other inputs' files at the paths that the fix fills."""
    own = {(file_name(entry.path), entry.blob.sha256): entry.blob for tree in fix for entry in tree.entries}
    at_each_path: dict[str, list[Entry]] = defaultdict(list)
    for entry in plan.tree.entries:
        at_each_path[entry.path].append(entry)
    kept, swaps = [], []
    for path, rivals in at_each_path.items():
        winners = [each for each in rivals if (file_name(path), each.blob.sha256) in own]
        kept += winners or rivals
        for winner in winners[:1]:
            new = own[file_name(path), winner.blob.sha256]
            swaps += [Swap(new, each.blob) for each in rivals if each not in winners]
    return plan.with_entries(kept) if swaps else plan, swaps
