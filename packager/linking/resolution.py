"""Resolve a package's imports by following what the system's loader does when users load each of its binaries."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from packager.binaries.facts import Need
from packager.core.file_names import folder_of, library_name
from packager.linking.forwarders import Route, forwarded_needs
from packager.linking.intended import intended_libraries
from packager.linking.known_exports import hosts_of
from packager.linking.known_libraries import has_rules
from packager.linking.loader import BinaryIndex, Identity, Import, PlacedBinary, imported_name, lookup_name
from packager.linking.package_loader import PackageLoader
from packager.linking.search import is_installed, is_system_import, loaded_name, search_rank

Node = TypeVar("Node")


class Resolution:
    """Where each import of each binary is found. Binaries for a platform without rules are left out."""

    def __init__(
        self, binaries: Sequence[PlacedBinary], aliases: Sequence[PlacedBinary], loader: PackageLoader
    ) -> None:
        """`aliases` are the binaries again, at the paths that links give them."""
        self.binaries = [placed for placed in binaries if has_rules(placed.binary.platform)]
        self.loadable = [*self.binaries, *(placed for placed in aliases if has_rules(placed.binary.platform))]
        self.roots: list[PlacedBinary] = []
        """The binaries that are loaded by their path, and not only as imports of others."""
        self._imports: dict[Identity, dict[Import, None]] = defaultdict(dict)
        self._importers: dict[Identity, set[Identity]] = defaultdict(set)
        self._needs: dict[Identity, set[Identity]] = defaultdict(set)
        resolver = _Resolver(self.loadable, loader)
        loaded: set[Identity] = set()
        for placed in resolver.importers_first(self.binaries):
            if placed.identity in loaded and not hosts_of(placed):
                continue
            self.roots.append(placed)
            imports = list(resolver.load(placed))
            for each in imports:
                self._add(each)
            found = {each.provider for each in imports if each.provider and each.outcome == "found"}
            as_imports = {provider.identity for provider in found if not loader.loads_first(provider)}
            if placed.binary.role == "executable" and loader.format.loads_by_path:
                as_imports.clear()  # The host loads the libraries without this program.
            # Users may load any binary of a cycle that nothing else imports, so each of those is a root. If the cycle
            # has a host's module in it, they load that.
            is_in_cycle = any(each.provider and each.provider.identity == placed.identity for each in imports)
            if is_in_cycle and not hosts_of(placed):
                as_imports -= self.importing([placed])
            loaded |= {placed.identity, *as_imports}

    @property
    def imports(self) -> list[Import]:
        """An import is there twice if its outcome depends on which binary the user loads."""
        own = (replace(each, importer=placed) for placed in self.binaries for each in self.imports_of(placed))
        return list(dict.fromkeys(own))

    def imports_of(self, placed: PlacedBinary) -> Iterable[Import]:
        return self._imports.get(placed.identity, ())

    def reached_from(self, roots: Iterable[PlacedBinary]) -> set[Identity]:
        """These binaries and all of the package that they cannot load without."""
        return reachable(self._needs, (placed.identity for placed in roots))

    def importing(self, binaries: Iterable[PlacedBinary]) -> set[Identity]:
        """These binaries and all that import one of them, directly or not."""
        return reachable(self._importers, (placed.identity for placed in binaries))

    def _add(self, found: Import) -> None:
        importer = found.importer.identity
        self._imports[importer][found] = None
        if found.provider and not found.is_lacking:
            self._importers[found.provider.identity].add(importer)
            if found.need.binding == "plain":
                self._needs[importer].add(found.provider.identity)


def reachable(edges: Mapping[Node, set[Node]], starts: Iterable[Node]) -> set[Node]:
    """The `starts`, and all that the edges of a graph lead to from them."""
    seen = set(starts)
    waiting = list(seen)
    while waiting:
        new = edges.get(waiting.pop(), set()) - seen
        seen |= new
        waiting += new
    return seen


class _Resolver:
    def __init__(self, binaries: list[PlacedBinary], loader: PackageLoader) -> None:
        self._loader = loader
        index = BinaryIndex(binaries)
        self._candidates = {
            placed: [(need, route, list(index.candidates(placed, need))) for need, route in _all_needs(placed, index)]
            for placed in binaries
        }
        self._by_unversioned_name: dict[str, list[PlacedBinary]] = defaultdict(list)
        for placed in binaries:
            self._by_unversioned_name[_unversioned_name(placed.installed)].append(placed)
        self._settled: dict[tuple[PlacedBinary, Need], Import] = {}

    def importers_first(self, binaries: list[PlacedBinary]) -> Iterator[PlacedBinary]:
        """The hosts' modules, and then each other binary before those that it imports, as far as cycles allow."""
        imported: dict[Identity, list[Identity]] = {
            placed.identity: [each.identity for _, _, candidates in needs for each in candidates]
            for placed, needs in self._candidates.items()
        }
        # A depth-first search finishes a binary after all that it imports. It has a stack of its own, because a long
        # chain of imports would exceed Python's recursion limit.
        finished: dict[Identity, int] = {}
        stack = [(identity, False) for identity in imported]
        while stack:
            identity, is_finished = stack.pop()
            if is_finished:
                finished[identity] = len(finished)
            elif identity in imported:
                stack += [(identity, True), *((each, False) for each in imported.pop(identity))]
        return iter(sorted(binaries, key=lambda placed: (not hosts_of(placed), -finished[placed.identity])))

    def load(self, root: PlacedBinary) -> Iterator[Import]:
        """Load a binary and then its imports, breadth first. The order matters, since a loaded library is reused."""
        loaded_by: dict[PlacedBinary, PlacedBinary | None] = {root: None}
        in_memory = {loaded_name(root): root}
        waiting = deque([root])
        while waiting:
            importer = waiting.popleft()
            for need, route, candidates in self._candidates[importer]:
                if any(in_memory.get(loaded_name(each)) is not each for each in route):
                    continue
                name = _compared_name(importer, need)
                if name in in_memory and (candidates or not is_system_import(importer, need)):
                    found = Import(importer, need, "found", in_memory[name])
                else:
                    settled = self._settled.get((importer, need))
                    found = settled or self._look_up(list(_chain(importer, loaded_by)), need, candidates)
                yield replace(found, forwarder=route[-1]) if route else found
                if found.provider and found.outcome == "found":
                    # A path that starts at the importer's own folder means another file to other importers.
                    if importer.relative(need.name) is None:
                        in_memory.setdefault(name, found.provider)
                    in_memory.setdefault(loaded_name(found.provider), found.provider)
                    # A library that the package's loader has loaded first has its imports already.
                    if found.provider not in loaded_by and not self._loader.loads_first(found.provider, importer):
                        loaded_by[found.provider] = importer
                        waiting.append(found.provider)

    def _look_up(self, chain: list[PlacedBinary], need: Need, candidates: list[PlacedBinary]) -> Import:
        importer = chain[0]
        # An importer's own search paths come first, but on Windows only the first binary's folder is searched.
        with_own_paths = [] if importer.binary.format == "pe" else candidates
        if provider := self._preloaded(importer, need, candidates) or self._search([importer], need, with_own_paths):
            found = Import(importer, need, "found", provider)
        elif not candidates:
            found = self._not_found(importer, need, [])
        elif provider := self._search(chain, need, candidates):
            return Import(importer, need, "found", provider)
        else:
            return self._not_found(importer, need, candidates)
        self._settled[importer, need] = found  # It does not depend on what loaded the importer.
        return found

    def _preloaded(self, importer: PlacedBinary, need: Need, candidates: list[PlacedBinary]) -> PlacedBinary | None:
        named = (each for each in candidates if loaded_name(each) == _compared_name(importer, need))
        beside = (each for each in named if each.folder == importer.folder)
        return next((each for each in beside if is_installed(each) and self._loader.loads_first(each, importer)), None)

    def _search(self, chain: list[PlacedBinary], need: Need, candidates: list[PlacedBinary]) -> PlacedBinary | None:
        on_disk = (each for each in candidates if is_installed(each) and self._loader.leaves_in_reach(each))
        package = self._loader.format
        ranks = {each: rank for each in on_disk if (rank := search_rank(each, need, chain, package)) is not None}
        return min(ranks, key=ranks.__getitem__, default=None)

    def _not_found(self, importer: PlacedBinary, need: Need, candidates: list[PlacedBinary]) -> Import:
        if is_system_import(importer, need):
            return Import(importer, need, "system")
        wanted = imported_name(need.name, importer.binary)
        rightly_named = [each for each in candidates if lookup_name(each.installed, each.binary) == wanted]
        old_folders = [folder_of(need.name), *importer.binary.search_paths]
        if intended := intended_libraries(importer, old_folders, rightly_named or candidates):
            is_ambiguous = len({each.entry.blob.sha256 for each in intended}) > 1
            return Import(importer, need, "unreachable", intended[0], is_ambiguous=is_ambiguous)
        others = self._by_unversioned_name.get(_unversioned_name(need.name), ())
        fitting = [each for each in others if each is not importer and each.fits(importer.binary)]
        if intended := intended_libraries(importer, old_folders, fitting):
            return Import(importer, need, "other-version", intended[0])
        return Import(importer, need, "outside")


def _all_needs(importer: PlacedBinary, index: BinaryIndex) -> Iterator[tuple[Need, Route]]:
    yield from ((need, ()) for need in importer.binary.needs)
    yield from forwarded_needs(importer, index)


def _chain(importer: PlacedBinary, loaded_by: dict[PlacedBinary, PlacedBinary | None]) -> Iterator[PlacedBinary]:
    link: PlacedBinary | None = importer
    while link:
        yield link
        link = loaded_by[link]


def _compared_name(importer: PlacedBinary, need: Need) -> str:
    return imported_name(need.name, importer.binary) if importer.binary.format == "pe" else need.name


def _unversioned_name(path: str) -> str:
    named = library_name(path)
    return named.unversioned if named else path
