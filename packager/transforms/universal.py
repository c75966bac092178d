"""`--universal`: join the inputs for osx-x64 and osx-arm64."""

from collections.abc import Sequence

from packager.containers.scan import Scanner
from packager.model.tree import Tree


def join_universal(trees: Sequence[Tree], scanner: Scanner) -> list[Tree]:
    raise NotImplementedError
