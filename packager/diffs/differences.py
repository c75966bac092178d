"""The differences between two builds that affect their users."""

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
    """A `loss` breaks something that worked for some users. A `change` is noticeable, but breaks nothing."""

    subject: Topic
    effect: Effect
    message: str
    items: tuple[str, ...] = ()
    """The complete list of the files, symbols or libraries concerned."""
    platform: str | None = None
    path: str | None = None
    package: str = ""


@dataclass(slots=True)
class _ExternalDependency:
    """A runtime or a single library that users must install themselves."""

    name: str
    files: tuple[str, ...] = ()
    required: bool = False
    """False if all its imports are delay-loaded or weak."""


def compare(old: Sequence[Tree], new: Sequence[Tree]) -> list[Difference]:
    """Compare two builds, and list losses first. The trees must have been scanned with their exported symbols."""
    packages = pair_packages(old, new)
    found = [_unpaired_package(tree, "loss", "gone") for tree in packages.only_old]
    found += [_unpaired_package(tree, "gain", "new") for tree in packages.only_new]
    for before, after in packages.pairs:
        found += [replace(difference, package=after.name) for difference in _compare_packages(before, after)]
    return sorted(found, key=lambda difference: _EFFECTS.index(difference.effect))


def _unpaired_package(tree: Tree, effect: Effect, word: str) -> Difference:
    if tree.container == "folder":
        paths = tuple(entry.path for entry in _files(tree))
        return Difference("file", effect, _count_phrase(paths, "file", word), paths, package=tree.name)
    if tree.entries and all(is_symbols(entry.path) for entry in tree.entries):
        return Difference("package", "change", f"the package of debug files is {word}", package=tree.name)
    platforms = tuple(map(str, tree.binary_platforms))
    return Difference("package", effect, f"the package is {word}", platforms, package=tree.name)


def _compare_packages(old: Tree, new: Tree) -> Iterator[Difference]:
    before, after = set(old.binary_platforms), set(new.binary_platforms)
    files = pair_files(_files(old), _files(new))
    if old.container == new.container == "file":
        files = Pairing(list(zip(old.entries, new.entries, strict=True)), [], [])
    yield from _unpaired_files(files.only_old, before - after, "loss", "gone")
    yield from _unpaired_files(files.only_new, after - before, "gain", "new")
    yield from _compare_tag_floors(old, new)
    had, has = _external_dependencies(old), _external_dependencies(new)
    for platform in sorted(before & after):
        found = [
            *_compare_floors(old, new, platform),
            *_compare_dependencies(had.get(platform, {}), has.get(platform, {})),
        ]
        yield from (replace(difference, platform=str(platform)) for difference in found)
    # A library under three names is reported once.
    changed = {(a.blob.sha256, b.blob.sha256): (a, b) for a, b in files.pairs if a.blob.sha256 != b.blob.sha256}
    for pair in changed.values():
        yield from _compare_files(*pair, kept=after)
    yield from _not_compared(files)
    yield from _compare_sizes(old, new, files)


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


def _unpaired_files(entries: list[Entry], platforms: set[Platform], effect: Effect, word: str) -> Iterator[Difference]:
    """The platforms that only one side has, each with its files, and then the other files."""
    by_file = (
        [(entry.path, set(entry.blob.platforms or named_in(entry.path))) for entry in entries] if platforms else []
    )
    covered = {path for path, own in by_file if own and own <= platforms}
    for platform in sorted(platforms):
        paths = tuple(path for path, own in by_file if path in covered and platform in own and not is_symbols(path))
        yield Difference("platform", effect, f"the platform is {word}", paths, str(platform))
    libraries_first = sorted(entries, key=lambda entry: (not entry.blob.binaries, entry.path))
    rest = [entry.path for entry in libraries_first if entry.path not in covered]
    if paths := tuple(path for path in rest if not is_symbols(path)):
        yield Difference("file", effect, _count_phrase(paths, "file", word), paths)
    if paths := tuple(filter(is_symbols, rest)):
        yield Difference("file", "change", _count_phrase(paths, "debug file", word), paths)


def _compare_tag_floors(old: Tree, new: Tree) -> Iterator[Difference]:
    """Compare the oldest systems in the platform tags. Installers go by the tags, not by what the binaries need."""
    before, after = _tag_floors(old), _tag_floors(new)
    for family in sorted(before.keys() & after.keys()):
        if before[family] != after[family]:
            yield _floor_change(f"the tag's {family}", before[family], after[family])


def _tag_floors(tree: Tree) -> dict[str, str]:
    """The oldest glibc, macOS and musl that any of the platform tags allows."""
    floors = []
    for promise in tree.format.promises(tree.name):
        named = {"glibc": promise.glibc, "macOS": promise.macos, "musl": promise.musl}
        floors += [(family, dotted(version)) for family, version in named.items() if version]
    return dict(sorted(floors, key=lambda floor: version_key(floor[1]), reverse=True))


def _compare_floors(old: Tree, new: Tree, platform: Platform) -> Iterator[Difference]:
    before, after = _highest_floors(old, platform), _highest_floors(new, platform)
    for family, (version, path) in after.items():
        if family not in before:
            yield Difference("floor", "loss", f"it now needs {family} {version}", path=path)
        elif version != before[family][0]:
            yield replace(_floor_change(family, before[family][0], version), path=path)


def _highest_floors(tree: Tree, platform: Platform) -> dict[str, tuple[str, str]]:
    """The highest glibc, GLIBCXX and macOS version that a platform's binaries need, and the largest file that does."""
    floors = [
        (family, (version, entry.path))
        for entry in sorted((entry for entry in tree.entries if entry.blob.binaries), key=lambda entry: entry.blob.size)
        for binary in entry.blob.native
        if binary.platform == platform and not is_symbols(entry.path)
        for family, version in binary.floors.items()
    ]
    return dict(sorted(floors, key=lambda floor: version_key(floor[1][0])))


def _floor_change(family: str, before: str, after: str) -> Difference:
    if version_key(after) > version_key(before):
        return Difference("floor", "loss", f"{family} floor rose from {before} to {after}")
    return Difference("floor", "gain", f"{family} floor fell from {before} to {after}")


def _external_dependencies(tree: Tree) -> dict[Platform, dict[str, _ExternalDependency]]:
    """Each platform's external imports, grouped by runtime.

    Importing one more file of a runtime that users already have is not a new dependency.
    """
    required = {
        (binary.platform, need.name.lower())
        for entry in tree.entries
        for binary in entry.blob.native
        for need in binary.needs
        if need.binding == "plain"
    }
    dependencies: dict[Platform, dict[str, _ExternalDependency]] = defaultdict(dict)
    for platform, files in outside_dependencies(tree).items():
        for file in files:
            name = runtime_of(file) or file
            each = dependencies[platform].setdefault(name.lower(), _ExternalDependency(name))
            each.files += (file,)
            each.required |= (platform, file.lower()) in required
    return dependencies


def _compare_dependencies(
    had: dict[str, _ExternalDependency], has: dict[str, _ExternalDependency]
) -> Iterator[Difference]:
    for key, now in has.items():
        if now.required and not (key in had and had[key].required):
            yield Difference("dependency", "loss", f"users must now bring {now.name}", now.files)
        elif key not in had:
            yield Difference("dependency", "change", f"some features now need {now.name}", now.files)
    for gone in (each for key, each in had.items() if key not in has):
        yield Difference("dependency", "gain", f"users no longer need {gone.name}", gone.files)


def _compare_files(old: Entry, new: Entry, kept: set[Platform]) -> Iterator[Difference]:
    slices = {binary.platform: binary for binary in new.blob.native}
    for before in () if is_symbols(old.path) else old.blob.native:
        found: Iterable[Difference] = []
        if after := slices.get(before.platform):
            found = _compare_binaries(before, after)
        elif new.blob.damage:
            found = [Difference("file", "loss", f"it is damaged: {new.blob.damage}")]
        elif before.platform in kept:
            found = [Difference("file", "loss", "it no longer has code for this platform")]
        yield from (replace(difference, platform=str(before.platform), path=new.path) for difference in found)


def _compare_binaries(old: Binary, new: Binary) -> Iterator[Difference]:
    if old.exports is not None and new.exports is not None:
        yield from _gone_and_new("export", "exported symbol", sorted(old.exports), sorted(new.exports))
    elif old.exports or new.exports:
        yield Difference("export", "change", "its exports were not compared, since one side has no table of sections")
    if gone := tuple(version for version in old.defined_versions if version not in new.defined_versions):
        message = f"programs must link again: {_count_phrase(gone, 'symbol version', 'gone')}"
        yield Difference("export", "change", message, gone)
    if new.cuda and new.cuda.unknown:
        yield Difference("gpu", "change", "its GPU code can't be read, so it was not compared")
    else:
        yield from _gone_and_new("gpu", "GPU architecture", _targets(old.cuda), _targets(new.cuda))
    if old.soname and old.soname != new.soname:
        yield Difference("soname", "change", f"programs link to it as {new.soname or 'nothing'}, not {old.soname}")


def _targets(cuda: Cuda | None) -> list[str]:
    return cuda.targets if cuda else []


def _gone_and_new(subject: Topic, noun: str, old: list[str], new: list[str]) -> Iterator[Difference]:
    shared = set(old) & set(new)
    if gone := tuple(name for name in old if name not in shared):
        yield Difference(subject, "loss", _count_phrase(gone, noun, "gone"), gone)
    if added := tuple(name for name in new if name not in shared):
        yield Difference(subject, "gain", _count_phrase(added, noun, "new"), added)


def _compare_sizes(old: Tree, new: Tree, files: Pairing[Entry]) -> Iterator[Difference]:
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


def _count_phrase(items: Sequence[str], noun: str, word: str) -> str:
    return f"{count(len(items), noun)} {'is' if len(items) == 1 else 'are'} {word}"
