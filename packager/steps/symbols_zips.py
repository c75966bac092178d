"""Plan the zip of debug symbols that goes beside a package."""

from collections.abc import Iterator, Sequence

from packager.model.plan import Plan
from packager.model.tree import Tree

SYMBOLS_SUFFIX = "-symbols.zip"


def symbols_zips(plans: Sequence[Plan]) -> Iterator[Plan]:
    """One for each package that has symbols, except for a part of another such package, as a classifier JAR is."""
    with_symbols = {plan.name: plan for plan in plans if plan.symbols}
    for plan in (each for each in with_symbols.values() if each.belongs_to not in with_symbols):
        yield Plan(
            tree=Tree(name=plan.tree.stem + SYMBOLS_SUFFIX, container="zip", entries=plan.symbols),
            kind="symbols",
            belongs_to=plan.belongs_to or plan.name,
            spare_name=plan.name + SYMBOLS_SUFFIX,  # A zip and a tarball of one build differ only in their suffixes.
        )
