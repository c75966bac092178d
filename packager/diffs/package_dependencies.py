"""Compare the packages that two builds of a package bring into their users' projects."""

from collections.abc import Collection, Iterator, Mapping

from packager.core.text import listed
from packager.diffs.differences import Difference, Effect
from packager.model.tree import Tree

_ByTarget = Mapping[str, Collection[str]]


def compare_package_dependencies(old: Tree, new: Tree) -> Iterator[Difference]:
    """A dependency that is gone is a loss, since users' code may call it without naming it. Versions are ignored."""
    before, after = (tree.format.passed_on_dependencies(tree.entries) for tree in (old, new))
    yield from _only_in(before, after, "loss", "it no longer depends on")
    yield from _only_in(after, before, "change", "it now depends on")


def _only_in(one: _ByTarget, other: _ByTarget, effect: Effect, words: str) -> Iterator[Difference]:
    targets = sorted({*one, *other})
    for name in dict.fromkeys(name for names in one.values() for name in names):
        having = [target for target in targets if name.lower() in _for_target(one, target)]
        if lacking := [target for target in having if name.lower() not in _for_target(other, target)]:
            where = "" if lacking == having else f" for {listed(target or 'other targets' for target in lacking)}"
            yield Difference("dependency", effect, f"{words} {name}{where}", (name,))


def _for_target(dependencies: _ByTarget, target: str) -> set[str]:
    """A target without a list of its own gets that of some other, so it may have a dependency of any."""
    lists = [dependencies[target]] if target in dependencies else dependencies.values()
    return {name.lower() for names in lists for name in names}
