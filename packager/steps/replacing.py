"""Read the inputs of a command that has `--replace`, and apply the fixes to them."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from packager.containers.inputs import resolve_inputs, split_platform
from packager.containers.scan import Scanner
from packager.core.errors import PkgError
from packager.core.file_names import is_litter
from packager.core.finding import Finding
from packager.core.sidecars import RECEIPT, is_sidecar
from packager.core.text import listed
from packager.ecosystems.ecosystem import Ecosystem
from packager.model.format import PLAIN
from packager.model.known_formats import KnownFormats
from packager.model.layout import Layout, recognise
from packager.model.manifest import CHECKSUMS, MANIFEST
from packager.model.output_spec import OutputSpec
from packager.model.tree import Tree
from packager.steps.symbols_zips import SYMBOLS_SUFFIX
from packager.transforms.replacing.report import Replacement
from packager.transforms.replacing.stage import replace_files
from packager.transforms.selection import select

log = logging.getLogger(__name__)
_MOST_SHOWN = 3


class Fixes:
    """The scanned inputs of one output, and those of its `--replace` options."""

    def __init__(self, spec: OutputSpec, ecosystem: Ecosystem[Any], scanner: Scanner) -> None:
        self._spec, self._ecosystem, self._scanner = spec, ecosystem, scanner
        self._fixes = {argument: self._scan([argument])[0] for argument in spec.replace}
        self.trees = [tree for trees in self._fixes.values() for tree in trees]
        scanned, self._symbols = self._scan(spec.inputs)
        # A glob such as `drops/*` may match the fix too.
        origins = {tree.origin for tree in self.trees}
        self.inputs = [tree for tree in scanned if tree.origin not in origins]
        if not self.inputs:
            hint = "give the package or the drops to mend as inputs, and only the fix to --replace"
            raise PkgError("every input is also named by --replace", details=spec.inputs, hint=hint)

    @property
    def scanned(self) -> list[Tree]:
        """All that was read, for `release.json`."""
        return [*self.inputs, *self.trees, *self._symbols.values()]

    def apply(self, trees: Sequence[Tree], layout: Layout | None) -> tuple[list[Tree], list[Finding], Replacement]:
        """The selected `trees` with the fixes in them, and the findings about the fixes as inputs."""
        # `--include` names paths of the other inputs, which a fix need not have.
        spec, target = replace(self._spec, include=()), self._ecosystem.format
        selected = {name: select(own, spec, target, warn=False) for name, own in self._fixes.items()}
        fixes = {argument: _without_opened(own) for argument, (own, _) in selected.items()}
        conventions = self._ecosystem.replace_conventions(self._spec, trees, layout)
        layout = layout or recognise(entry.path for tree in trees for entry in tree.entries)
        fixed, replacement = replace_files(trees, fixes, conventions, self._spec, layout, self._symbols)
        return fixed, [finding for _, findings in selected.values() for finding in findings], replacement

    def _scan(self, arguments: Sequence[str]) -> tuple[list[Tree], dict[str, Tree]]:
        """The trees to package, and the zip of symbols that goes with each finished package, by its origin."""
        ecosystem, spec = self._ecosystem, self._spec
        opens = [*ecosystem.opens, *filter(lambda each: each.is_package, [ecosystem.format])]
        paths = list(_without_other_kinds(arguments, ecosystem, self._scanner.formats))
        trees = self._scanner.scan(paths, opens, spec.exclude, spec.zip_encoding)
        if PLAIN in opens:  # Such a command reads a zip of symbols as it reads a drop.
            return trees, {}
        by_origin = {tree.origin: tree for tree in trees}
        names = ((tree, _symbols_zips(tree.origin, self._scanner.formats)) for tree in trees if tree.file)
        symbols = {tree.origin: by_origin[name] for tree, own in names for name in own if name in by_origin}
        return [tree for tree in trees if all(tree is not each for each in symbols.values())], symbols


def _symbols_zips(package: str, formats: KnownFormats) -> tuple[str, str]:
    """The usual name of a package's zip of symbols, and its spare name."""
    return formats.stem(package) + SYMBOLS_SUFFIX, package + SYMBOLS_SUFFIX


def _without_opened(trees: Sequence[Tree]) -> list[Tree]:
    """An archive inside a fix that has a tree of its own is not also a file to package."""
    opened = {tree.origin for tree in trees if tree.file}
    return [replace(tree, entries=tuple(e for e in tree.entries if e.blob.origin not in opened)) for tree in trees]


def _without_other_kinds(arguments: Sequence[str], ecosystem: Ecosystem[Any], formats: KnownFormats) -> Iterator[str]:
    """The inputs, with each release's folder reduced to the packages that this command makes.

    A release is known by its checksums or its record, whether the folder is named or a glob names its files.
    """
    by_folder: dict[tuple[str, Path], list[Path]] = defaultdict(list)
    for argument in arguments:
        stated = argument.removesuffix(split_platform(argument)[1])
        for path in (each.path for each in resolve_inputs([argument])):
            if path.is_dir() and (own := _own_files(sorted(path.iterdir()), ecosystem, formats)):
                yield from (f"{stated}{each}" for each in own)
            else:
                by_folder[stated, path.parent].append(path)
    for (stated, _), paths in by_folder.items():
        yield from (f"{stated}{path}" for path in _own_files(paths, ecosystem, formats) or paths)


def _own_files(paths: Sequence[Path], ecosystem: Ecosystem[Any], formats: KnownFormats) -> list[Path]:
    """A release's packages of this format, with their companions. Empty if these are not such a release's files."""
    if {CHECKSUMS, MANIFEST, RECEIPT}.isdisjoint(path.name for path in paths):
        return []
    names = [path.name for path in paths if not (is_sidecar(path.name) or is_litter(path.name))]
    packages = [
        name for name in names if ecosystem.format in formats.candidates(name) and not name.endswith(SYMBOLS_SUFFIX)
    ]
    if not packages:
        return []
    own = {*packages, *(name for name in names if name.endswith(tuple(ecosystem.companion_suffixes)))}
    own |= {each for name in packages for each in _symbols_zips(name, formats)}
    if others := [name for name in names if name not in own]:
        shown = listed(others) if len(others) <= _MOST_SHOWN else f"{others[0]} and {len(others) - 1} more"
        log.info("%s is a release, so this command leaves out %s", paths[0].parent, shown)
    return [path for path in paths if path.name in own]
