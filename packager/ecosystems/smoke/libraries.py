"""Which of a package's libraries this machine should load, and in what order."""

import platform
import re
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Sequence

from packager.core.file_names import folder_of, is_extension_module, library_name, library_suffix, matches
from packager.core.platforms import Platform, named_in
from packager.linking.package_view import PackageView
from packager.model.entry import Entry
from packager.model.tree import Tree


def this_platform() -> Platform:
    """The platform of this process. Under emulation, it differs from the machine's."""
    if sys.platform == "win32":
        return Platform.parse(sysconfig.get_platform().replace("win32", "win-x86"))
    else:  # noqa: RET505 - mypy skips only a branch.
        musl = "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or "")
        return Platform.parse(f"{'linux-musl' if musl else platform.system()}-{platform.machine()}")


def libraries_to_load(tree: Tree, here: Platform, skip: Sequence[str]) -> tuple[list[Entry], list[Entry]]:
    """The libraries to load, each once and after those that it imports; and the libraries that are skipped."""
    view = PackageView(tree)
    own = sorted((entry for entry in view.code if _is_for(entry, view, here)), key=lambda entry: len(entry.path))
    left_out = {entry.blob.sha256: entry for entry in own if _is_left_out(entry, view, skip)}
    waiting = {entry.blob.sha256: entry for entry in reversed(own) if entry.blob.sha256 not in left_out}
    imports = defaultdict(list)
    for each in view.imports:
        if each.provider:
            imports[each.importer.entry.blob.sha256].append(each.provider.entry.blob.sha256)

    # Depth first, with an explicit stack, because a long chain of imports would exceed Python's recursion limit.
    ordered = []
    stack: list[str | Entry] = [entry.blob.sha256 for entry in reversed(own)]
    while stack:
        if isinstance(top := stack.pop(), Entry):
            ordered.append(top)
        elif top in waiting:
            stack += [waiting.pop(top), *reversed(imports[top])]
    return ordered, list(left_out.values())


def _is_for(entry: Entry, view: PackageView, here: Platform) -> bool:
    """Whether the entry is a library that should load on the platform `here`."""
    binaries, library = entry.blob.native, library_name(entry.path)
    if not library or (entry.blob.binaries and all(each.role != "library" for each in binaries)):
        return False
    if is_extension_module(entry.path) and not view.format.loads_extension_modules:
        return False
    slot = view.slot(entry.path)
    named = slot.platforms if slot else named_in(folder_of(entry.path))
    # These loaders choose a file by its path alone, so any file at such a path has to load.
    if slot or (named and view.format.loads_by_path):
        return here in named
    if not binaries:
        is_linker_script = re.search(rb"(?:INPUT|GROUP)\s*\(", entry.blob.content)
        return library.suffix == library_suffix(here) and here in (named or [here]) and not is_linker_script
    return any(each.runs_on(here) and (not each.any_system or here in (named or [here])) for each in binaries)


def _is_left_out(entry: Entry, view: PackageView, skip: Sequence[str]) -> bool:
    """Whether to skip a library: it matches `--skip`, the loader never extracts it, or it is a plug-in.

    A plug-in, such as a provider of ONNX Runtime, can be loaded only by its host library.
    """
    name = named.name if (named := library_name(entry.path)) else entry.path
    companions = view.layout.companions if view.layout else {}
    is_plug_in = matches(name, companions) and not matches(name, companions.values())
    return is_plug_in or not view.is_extracted(entry.path) or matches(entry.path, skip) or matches(name, skip)
