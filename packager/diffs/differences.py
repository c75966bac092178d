"""What users will feel between two builds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from packager.binaries.facts import Binary, Cuda, version_key
from packager.core.file_names import is_litter, is_symbols
from packager.core.platforms import Platform, named_in
from packager.core.text import count, dotted, human_size
from packager.diffs.pairing import Pairing, pair_files, pair_packages
from packager.linking.outside import outside_dependencies, runtime_of
from packager.model.entry import Entry
from packager.model.links import resolve_links
from packager.model.tree import Tree

Topic = Literal["package", "platform", "file", "export", "gpu", "floor", "dependency", "soname", "size", "unexamined"]
Effect = Literal["loss", "change", "gain"]

_EFFECTS: tuple[Effect, ...] = ("loss", "change", "gain")
_NOTABLE_GROWTH = 0.05
_NOTABLE_FILES = 5


@dataclass(frozen=True, slots=True)
class Difference:
    """A `loss` breaks something that worked for somebody; a `change` is felt, but breaks nothing."""

    subject: Topic
    effect: Effect
    message: str
    items: tuple[str, ...] = ()
    """The files, symbols or libraries that it is about, all of them."""
    platform: str | None = None
    path: str | None = None
    package: str = ""


@dataclass(slots=True)
class _Brought:
    """A runtime or a single library that users bring."""

    name: str
    files: tuple[str, ...] = ()
    required: bool = False
    """Not only by delay and weak imports."""


def compare(old: Sequence[Tree], new: Sequence[Tree]) -> list[Difference]:
    """Losses come first. The trees need their exported symbols."""
    packages = pair_packages(old, new)
    found = [_unpaired(tree, "loss", "gone") for tree in packages.only_old]
    found += [_unpaired(tree, "gain", "new") for tree in packages.only_new]
    for before, after in packages.pairs:
        found += [replace(difference, package=after.name) for difference in _package(before, after)]
    return sorted(found, key=lambda difference: _EFFECTS.index(difference.effect))


def _unpaired(tree: Tree, effect: Effect, word: str) -> Difference:
    if tree.container == "folder":
        paths = tuple(entry.path for entry in _files(tree))
        return Difference("file", effect, _are(paths, "file", word), paths, package=tree.name)
    if tree.entries and all(is_symbols(entry.path) for entry in tree.entries):
        return Difference("package", "change", f"the package of debug files is {word}", package=tree.name)
    platforms = tuple(map(str, tree.binary_platforms))
    return Difference("package", effect, f"the package is {word}", platforms, package=tree.name)


def _package(old: Tree, new: Tree) -> Iterator[Difference]:
    before, after = set(old.binary_platforms), set(new.binary_platforms)
    files = pair_files(_files(old), _files(new))
    if old.container == new.container == "file":
        files = Pairing(list(zip(old.entries, new.entries, strict=True)), [], [])
    yield from _one_sided(files.only_old, before - after, "loss", "gone")
    yield from _one_sided(files.only_new, after - before, "gain", "new")
    yield from _tag_floor(old, new)
    had, has = _brought(old), _brought(new)
    for platform in sorted(before & after):
        found = [*_floors(old, new, platform), *_dependencies(had.get(platform, {}), has.get(platform, {}))]
        yield from (replace(difference, platform=str(platform)) for difference in found)
    # A library under three names is reported once.
    changed = {(a.blob.sha256, b.blob.sha256): (a, b) for a, b in files.pairs if a.blob.sha256 != b.blob.sha256}
    for pair in changed.values():
        yield from _file(*pair, kept=after)
    yield from _not_compared(files)
    yield from _size(old, new, files)


def _not_compared(files: Pairing[Entry]) -> Iterator[Difference]:
    """Files that changed, and whose content could not be read on one side or both."""
    paths: dict[str, list[str]] = defaultdict(list)
    for old, new in files.pairs:
        if old.blob.sha256 != new.blob.sha256 and not is_symbols(new.path):
            if unread := new.blob.unread or old.blob.unread:
                paths[unread.format.name].append(new.path)
            elif old.blob.damage:
                paths["a damaged binary"].append(new.path)
    for name, own in paths.items():
        message = f"{count(len(own), 'file')} changed and could not be compared, being {name}"
        yield Difference("unexamined", "change", message, tuple(own))


def _files(tree: Tree) -> list[Entry]:
    return [entry for entry in resolve_links(tree.entries) if not is_litter(entry.path)]


def _one_sided(entries: list[Entry], platforms: set[Platform], effect: Effect, word: str) -> Iterator[Difference]:
    """The platforms that only one side has, each with its files, and then the other files."""
    homes = [(entry.path, set(entry.blob.platforms or named_in(entry.path))) for entry in entries] if platforms else []
    claimed = {path for path, own in homes if own and own <= platforms}
    for platform in sorted(platforms):
        paths = tuple(path for path, own in homes if path in claimed and platform in own and not is_symbols(path))
        yield Difference("platform", effect, f"the platform is {word}", paths, str(platform))
    libraries_first = sorted(entries, key=lambda entry: (not entry.blob.binaries, entry.path))
    rest = [entry.path for entry in libraries_first if entry.path not in claimed]
    if paths := tuple(path for path in rest if not is_symbols(path)):
        yield Difference("file", effect, _are(paths, "file", word), paths)
    if paths := tuple(filter(is_symbols, rest)):
        yield Difference("file", "change", _are(paths, "debug file", word), paths)


def _tag_floor(old: Tree, new: Tree) -> Iterator[Difference]:
    """Installers choose a package by its platform tag, whatever its binaries need."""
    before, after = _tagged(old), _tagged(new)
    for family in sorted(before.keys() & after.keys()):
        if before[family] != after[family]:
            yield _moved(f"the tag's {family}", before[family], after[family])


def _tagged(tree: Tree) -> dict[str, str]:
    """The lowest version of each family that any of the tags admits."""
    floors = []
    for promise in tree.format.promises(tree.name):
        named = {"glibc": promise.glibc, "macOS": promise.macos, "musl": promise.musl}
        floors += [(family, dotted(version)) for family, version in named.items() if version]
    return dict(sorted(floors, key=lambda floor: version_key(floor[1]), reverse=True))


def _floors(old: Tree, new: Tree, platform: Platform) -> Iterator[Difference]:
    before, after = _highest_floors(old, platform), _highest_floors(new, platform)
    for family, (version, path) in after.items():
        if family not in before:
            yield Difference("floor", "loss", f"it now needs {family} {version}", path=path)
        elif version != before[family][0]:
            yield replace(_moved(family, before[family][0], version), path=path)


def _highest_floors(tree: Tree, platform: Platform) -> dict[str, tuple[str, str]]:
    """The version of each family, and the largest file that sets it."""
    floors = [
        (family, (version, entry.path))
        for entry in sorted((entry for entry in tree.entries if entry.blob.binaries), key=lambda entry: entry.blob.size)
        for binary in entry.blob.native
        if binary.platform == platform and not is_symbols(entry.path)
        for family, version in binary.floors.items()
    ]
    return dict(sorted(floors, key=lambda floor: version_key(floor[1][0])))


def _moved(family: str, before: str, after: str) -> Difference:
    if version_key(after) > version_key(before):
        return Difference("floor", "loss", f"{family} floor rose from {before} to {after}")
    return Difference("floor", "gain", f"{family} floor fell from {before} to {after}")


def _brought(tree: Tree) -> dict[Platform, dict[str, _Brought]]:
    """By runtime, since one more file of a runtime that users have installed asks nothing new of them."""
    required = {
        (binary.platform, need.name.lower())
        for entry in tree.entries
        for binary in entry.blob.native
        for need in binary.needs
        if need.binding == "plain"
    }
    brought: dict[Platform, dict[str, _Brought]] = defaultdict(dict)
    for platform, files in outside_dependencies(tree).items():
        for file in files:
            name = runtime_of(file) or file
            each = brought[platform].setdefault(name.lower(), _Brought(name))
            each.files += (file,)
            each.required |= (platform, file.lower()) in required
    return brought


def _dependencies(had: dict[str, _Brought], has: dict[str, _Brought]) -> Iterator[Difference]:
    for key, now in has.items():
        if now.required and not (key in had and had[key].required):
            yield Difference("dependency", "loss", f"users must now bring {now.name}", now.files)
        elif key not in had:
            yield Difference("dependency", "change", f"some features now need {now.name}", now.files)
    for gone in (each for key, each in had.items() if key not in has):
        yield Difference("dependency", "gain", f"users no longer need {gone.name}", gone.files)


def _file(old: Entry, new: Entry, kept: set[Platform]) -> Iterator[Difference]:
    slices = {binary.platform: binary for binary in new.blob.native}
    for before in () if is_symbols(old.path) else old.blob.native:
        found: Iterable[Difference] = []
        if after := slices.get(before.platform):
            found = _binary(before, after)
        elif new.blob.damage:
            found = [Difference("file", "loss", f"it is damaged: {new.blob.damage}")]
        elif before.platform in kept:
            found = [Difference("file", "loss", "it no longer has code for this platform")]
        yield from (replace(difference, platform=str(before.platform), path=new.path) for difference in found)


def _binary(old: Binary, new: Binary) -> Iterator[Difference]:
    if old.exports is not None and new.exports is not None:
        yield from _gone_and_new("export", "exported symbol", sorted(old.exports), sorted(new.exports))
    elif old.exports or new.exports:
        yield Difference("export", "change", "its exports were not compared, since one side has no table of sections")
    if gone := tuple(version for version in old.defined_versions if version not in new.defined_versions):
        yield Difference("export", "change", f"programs must link again: {_are(gone, 'symbol version', 'gone')}", gone)
    if new.cuda and new.cuda.unknown:
        yield Difference("gpu", "change", "its GPU code can't be read, so it was not compared")
    else:
        yield from _gone_and_new("gpu", "GPU architecture", _targets(old.cuda), _targets(new.cuda))
    if old.soname and old.soname != new.soname:
        yield Difference("soname", "change", f"programs link to it as {new.soname or 'nothing'}, not {old.soname}")


def _targets(cuda: Cuda | None) -> list[str]:
    return [*(f"sm_{each}" for each in cuda.sass), *(f"compute_{each}" for each in cuda.ptx)] if cuda else []


def _gone_and_new(subject: Topic, noun: str, old: list[str], new: list[str]) -> Iterator[Difference]:
    shared = set(old) & set(new)
    if gone := tuple(name for name in old if name not in shared):
        yield Difference(subject, "loss", _are(gone, noun, "gone"), gone)
    if added := tuple(name for name in new if name not in shared):
        yield Difference(subject, "gain", _are(added, noun, "new"), added)


def _size(old: Tree, new: Tree, files: Pairing[Entry]) -> Iterator[Difference]:
    if old.archive_size and new.archive_size:
        before, after = old.archive_size, new.archive_size
    else:
        before, after = (sum(entry.blob.size for entry in tree.entries) for tree in (old, new))
    if not before or abs(after - before) < before * _NOTABLE_GROWTH:
        return
    sizes = f"from {human_size(before)} to {human_size(after)} ({after / before - 1:+.0%})"
    if after < before:
        yield Difference("size", "gain", f"it shrank {sizes}")
        return
    growth = [(b.blob.size - a.blob.size, b.path) for a, b in files.pairs]
    growth += [(entry.blob.size, entry.path) for entry in files.only_new]
    most = [f"{path} (+{human_size(size)})" for size, path in sorted(growth, reverse=True) if size > 0]
    yield Difference("size", "change", f"it grew {sizes}", tuple(most[:_NOTABLE_FILES]))


def _are(items: Sequence[str], noun: str, word: str) -> str:
    return f"{count(len(items), noun)} {'is' if len(items) == 1 else 'are'} {word}"
