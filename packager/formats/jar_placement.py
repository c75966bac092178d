"""Decide where each input file goes: into the JAR, into `testing.jar`, or among the symbols."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from packager.archives.links import alias_groups, resolve_links
from packager.archives.tree import Entry, Tree, parents, platforms_of
from packager.core.errors import UsageError
from packager.core.file_names import file_name, folder_of, is_symbols, library_name
from packager.core.finding import Finding
from packager.core.layout import JarLayout, Layout, Slot, recognise
from packager.core.platforms import Platform, named_in, spelled
from packager.core.templates import Variables, fill
from packager.core.text import count
from packager.formats.jar_inputs import has_classes

_FROM_BUNDLE = re.compile(r"[^/]+\.dSYM/.*|[^/]+$", re.IGNORECASE)


@dataclass(slots=True)
class Placement:
    """Fed with one input after another."""

    layout: Layout | None
    variables: Variables
    """`package` and `version`, for the layouts whose paths have them."""
    shipped: list[Entry] = field(default_factory=list)
    symbols: list[Entry] = field(default_factory=list)
    test_libraries: list[Entry] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def jar(self) -> JarLayout | None:
        return self.layout.jar if self.layout else None

    def add_jar(self, entries: Iterable[Entry]) -> None:
        """Path for path, but for a platform that is not spelled as the loader spells it."""
        for entry in resolve_links(entries):
            self._add(entry)

    def add_drop(self, tree: Tree) -> None:
        """A drop may hold a JAR's folders below one of its own, loose libraries, or both."""
        entries = resolve_links(tree.entries)
        roots = {root for entry in entries if _is_library(entry) and (root := self._root(entry.path)) is not None}
        # A folder that merely has a platform's name says nothing about the other files around it.
        takes_all = not self.jar or has_classes(tree) or re.match(r"[^{/]+/", self.jar.path)
        left_out = []
        for entry in self._one_copy_each(entries):
            above = (f"{folder}/" for folder in reversed(parents(entry.path)))
            root = next((root for root in [*above, ""] if root in roots), None if self.jar else "")
            inside = entry.at(entry.path.removeprefix(root or ""))
            is_native = _is_library(entry) or is_symbols(entry.path)
            if root is not None and (self._is_in_place(inside) if is_native else takes_all):
                self._add(inside)
            elif is_native:
                self._add_loose(entry, tree)
            else:
                left_out.append(entry.path)
        if left_out:
            message = f"{count(len(left_out), 'file')} like this in {tree.origin} left out; --add puts one in the JAR"
            self.findings.append(Finding.note("stray-file", left_out[0], message))

    def _add(self, entry: Entry) -> None:
        if self.layout and self.layout.is_test_library(entry.path) and not is_symbols(entry.path):
            self.test_libraries.append(entry.at(file_name(entry.path)))
        else:
            (self.symbols if is_symbols(entry.path) else self.shipped).extend(self._respelled(entry))

    def _add_loose(self, entry: Entry, tree: Tree) -> None:
        if self.layout and self.layout.is_test_library(entry.path):
            self._add(entry)
        elif is_symbols(entry.path):
            self.symbols.append(entry.at(self._symbols_path(entry, tree)))
        elif not self.jar:
            hint = "say where its loader looks with --layout; `pkg layouts` lists them"
            raise UsageError(f"{entry.blob.origin} is a loose library, and has no place in a JAR yet", hint=hint)
        elif platforms := _platforms(entry, tree):
            self.shipped += [entry.at(self._path(self.jar, entry.path, platform)) for platform in platforms]
        else:
            message = f"{entry.blob.origin} is named as a library but is none, so nothing tells its platform"
            self.findings.append(Finding.error("not-a-library", entry.path, message))

    def _root(self, path: str) -> str | None:
        """What stands before the part of `path` that the loader knows."""
        starts = ["", *(f"{folder}/" for folder in parents(path))]
        return next((start for start in starts if self._slot(path.removeprefix(start))), None)

    def _slot(self, path: str) -> Slot | None:
        slot = self.jar.locate(path) if self.jar else None
        return slot if slot and (slot.platforms or spelled(slot.token)) else None

    def _is_in_place(self, entry: Entry) -> bool:
        if not self.jar:
            return "/" in entry.path
        return self._slot(re.sub(r"(?i)\.dSYM/.*", "", entry.path)) is not None

    def _respelled(self, entry: Entry) -> Iterator[Entry]:
        slot = self._slot(re.sub(r"(?i)\.dSYM/.*", "", entry.path)) if _is_native_file(entry) else None
        if not (self.jar and slot) or slot.platforms:
            yield entry
            return
        start, end = slot.span
        for platform in spelled(slot.token):
            yield entry.at(entry.path[:start] + _token(self.jar, platform) + entry.path[end:])

    def _one_copy_each(self, entries: Sequence[Entry]) -> Iterator[Entry]:
        """A JAR has no links, and most loaders know a library only by its name without a version."""
        for shortest, *others in alias_groups(entries):
            named = library_name(shortest.path) if _is_library(shortest) else None
            if self.jar and self.jar.versioned_names:
                yield _as_imported([shortest, *others])
            elif self.jar and named and named.version and "{version}" not in self.jar.path:
                yield shortest.at(f"{folder_of(shortest.path)}/{named.unversioned}".lstrip("/"))
            else:
                yield shortest

    def _path(self, jar: JarLayout, path: str, platform: Platform) -> str:
        named = library_name(path)
        assert named is not None
        own = {"file": file_name(path), "prefix": named.prefix, "name": named.name, "suffix": jar.suffix(platform)}
        return fill(jar.path, {**self.variables, **own, "platform": _token(jar, platform)})

    def _symbols_path(self, entry: Entry, tree: Tree) -> str:
        """Beside the library, where a debugger looks."""
        platforms = tree.stated or named_in(folder_of(entry.path)) or tree.platforms
        tail = match[0] if (match := _FROM_BUNDLE.search(entry.path)) else entry.path
        if len(platforms) != 1:
            return entry.path
        folder = folder_of(self._path(self.jar, "x.so", platforms[0])) if self.jar else ""
        return f"{folder or platforms[0]}/{tail}"


def recognised_layout(trees: Iterable[Tree]) -> Layout | None:
    """The layout that the paths show. Names alone show none, since they say nothing about the loader."""
    paths = [entry.path for tree in trees for entry in tree.entries if _is_library(entry)]
    placement = Placement(recognise(paths), {})
    return placement.layout if any(placement._root(path) is not None for path in paths) else None


def absent_platforms(drops: Iterable[Tree], shipped: Sequence[Entry]) -> Iterator[Finding]:
    """An input or a folder that is named for a platform promises a library for it."""
    binaries = [binary for entry in shipped for binary in entry.blob.native]
    for tree in drops:
        tops = {entry.path.partition("/")[0] for entry in tree.entries if "/" in entry.path}
        promises = {f"{tree.origin}/{folder}": named_in(folder) for folder in sorted({*tops, *tree.folders})}
        for origin, platforms in (promises | {tree.origin: () if tree.stated else named_in(tree.stem)}).items():
            for platform in platforms:
                if not any(binary.runs_on(platform) for binary in binaries):
                    message = f"it is named for {platform}, but the JAR would have no library for that platform"
                    yield Finding.error("missing-platform", origin, message)


def chosen_test_libraries(entries: Iterable[Entry], layout: Layout) -> tuple[list[Entry], list[Finding]]:
    """`testing.jar` is flat, so of several libraries with one name it gets that of the layout's earliest platform."""
    order = [Platform.parse(platform) for platform in layout.test_platforms]

    def rank(entry: Entry) -> tuple[int, tuple[Platform, ...], str]:
        places = [order.index(platform) for platform in entry.blob.platforms if platform in order]
        return min(places, default=len(order)), entry.blob.platforms, entry.blob.sha256

    chosen: dict[str, list[Entry]] = {}
    notes = []
    for entry in sorted(entries, key=rank):
        first = chosen.setdefault(entry.path, [entry])[0]
        if first.blob.platforms == entry.blob.platforms:
            chosen[entry.path].append(entry)  # Two builds for one platform are for the `conflict` rule.
        else:
            taken, left = (" and ".join(map(str, each.blob.platforms)) for each in (first, entry))
            notes.append(Finding.note("conflict", entry.path, f"it is the one for {taken}, not that for {left}"))
    return [entry for rivals in chosen.values() for entry in rivals], notes


def _is_library(entry: Entry) -> bool:
    return library_name(entry.path) is not None and not is_symbols(entry.path)


def _is_native_file(entry: Entry) -> bool:
    return not entry.path.endswith(".class") and (is_symbols(entry.path) or _is_library(entry))


def _as_imported(aliases: Sequence[Entry]) -> Entry:
    """The copy that bears the library's SONAME or install name."""
    sonames = {file_name(binary.soname or "") for binary in aliases[0].blob.native}
    return next((entry for entry in aliases if file_name(entry.path) in sonames), aliases[0])


def _platforms(entry: Entry, tree: Tree) -> tuple[Platform, ...]:
    """A library goes where its folder says, so that the rules find one that does not belong there."""
    binaries = entry.blob.native
    claimed = tree.stated or named_in(folder_of(entry.path)) or named_in(tree.stem)
    fitting = tuple(platform for platform in claimed if any(binary.runs_on(platform) for binary in binaries))
    return fitting or claimed or platforms_of([entry])


def _token(jar: JarLayout, platform: Platform) -> str:
    """Most loaders do not tell musl from glibc. A platform that the loader lacks is left for the rules to name."""
    return jar.token(platform) or jar.token(Platform(platform.os.removesuffix("-musl"), platform.arch)) or str(platform)
