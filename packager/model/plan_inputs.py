"""What a planner is given. It reads nothing else, and opens no file."""

from collections.abc import Callable, Mapping

import msgspec

from packager.core.stamp import Stamp
from packager.model.entry import Entry
from packager.model.known_formats import KnownFormats
from packager.model.layout import Layout
from packager.model.tree import Tree


class PlanInputs(msgspec.Struct, frozen=True, kw_only=True):
    trees: tuple[Tree, ...]
    """The inputs in a fixed order, after removing litter, selecting, renaming, replacing and bundling."""
    stamp: Callable[[], Stamp]
    """Takes the stamp, which may run git. Call it only if a name needs it, so that other work succeeds without git."""
    version: Callable[[], str]
    """The stamp's version as this ecosystem spells it. Calling it takes the stamp."""
    formats: KnownFormats
    given_stamp: Stamp | None = None
    """The stamp, where the user has given a version or asked for a nightly."""
    layout: Layout | None = None
    """The layout that the user named."""
    extras: tuple[Entry, ...] = ()
    """The user's `files`, for the top of each package."""
    sides: Mapping[str, Tree] = {}
    """Each of the output's `side_inputs`, scanned."""
    released: frozenset[str] = frozenset()
    """With `--replace`, the origins of the inputs that are files of a release."""
    file: str | None = None
    """The name of the one file to write, where the user chose it with `-o`."""
