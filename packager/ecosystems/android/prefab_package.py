"""Make a Prefab package from libraries and headers, so that the C++ code of an app can link them."""

import re
from collections.abc import Iterator, Mapping, Sequence

from packager.binaries.facts import Binary
from packager.core.errors import UsageError
from packager.core.file_names import file_name, library_name
from packager.core.platforms import Platform
from packager.core.text import listed, split_list
from packager.ecosystems.android.metadata import prefab
from packager.ecosystems.android.options import AarSpec
from packager.ecosystems.shared.prebuilt import Build, Library
from packager.model.entry import Entry, below, distinct

# Whatever links libc++ statically, and does not hide it, exports one of these.
_IN_STATIC_STL = ("__cxa_throw", "__gxx_personality_v0", "_ZNSt6__ndk16localeC1Ev")
_MODULE_NAME = re.compile(r"\w[\w.+-]*", re.ASCII)
_UNKNOWN_NDK = 0
"""Prefab needs a number, but reads it only to choose among several builds for one ABI."""

_Module = dict[Platform, Library]


def make_prefab(builds: Mapping[Platform, Build], spec: AarSpec, name: str, version: str, min_sdk: int) -> list[Entry]:
    """The files below `prefab/`, or none without headers. `min_sdk` is for a library that states no API level."""
    if not any(build.headers for build in builds.values()):
        if spec.prefab_modules or spec.stl:
            hint = "put them in a folder named include, in a drop or as an input of its own"
            raise UsageError("--prefab-module and --stl need loose headers, and the inputs have none", hint=hint)
        return []
    modules = _choose_modules(builds, spec.prefab_modules)
    package = {"name": name, "schema_version": 2, "dependencies": [], "version": prefab.prefab_version(version)}
    entries = [Entry.made(prefab.PACKAGE_PATH, prefab.encode(package))] if modules else []
    for module, libraries in modules.items():
        files = [_describe_module(module, modules), *_headers(builds, list(libraries))]
        for platform, library in libraries.items():
            [binary, *_] = library.entry.blob.native
            abi = {
                "abi": platform.android_abi,
                "api": int(binary.minimum_os or min_sdk),
                "ndk": binary.ndk or _UNKNOWN_NDK,
                "stl": spec.stl or _stl_of(binary),
                "static": False,
            }
            own = [Entry.made("abi.json", prefab.encode(abi)), library.entry.at(library.unversioned)]
            files += below(_build_folder(platform), own)
        entries += below(f"prefab/modules/{module}", files)
    return entries


def _choose_modules(builds: Mapping[Platform, Build], typed: Sequence[str]) -> dict[str, _Module]:
    modules: dict[str, _Module] = {}
    for platform, build in builds.items():
        for library in build.libraries:
            is_linkable = library.entry.blob.native and _MODULE_NAME.fullmatch(library.name)
            if is_linkable and library.unversioned not in prefab.SHARED_STLS:
                modules.setdefault(library.name, {})[platform] = library
    wanted = [_module_name(word, modules) for text in typed for word in split_list(text)]
    return {name: modules[name] for name in sorted(wanted or modules)}


def _module_name(typed: str, modules: Mapping[str, _Module]) -> str:
    named = library_name(typed)
    spellings = (typed, named.name if named else typed.removeprefix("lib"))
    if name := next((each for each in spellings if each in modules), None):
        return name
    raise UsageError(f"--prefab-module {typed} names no library", hint=f"the inputs have {listed(modules) or 'none'}")


def _describe_module(name: str, modules: Mapping[str, _Module]) -> Entry:
    """Users who link a module also link the other modules that it imports on every ABI."""
    libraries = modules[name]
    imported = [
        f":{other}"
        for other, builds in modules.items()
        if other != name and all(_imports(own, builds.get(platform)) for platform, own in libraries.items())
    ]
    stem = next(iter(libraries.values())).unversioned.removesuffix(".so")
    members = {"export_libraries": imported, "library_name": None if stem == f"lib{name}" else stem}
    return Entry.made("module.json", prefab.encode(members))


def _imports(library: Library, other: Library | None) -> bool:
    needs = {file_name(need.name) for binary in library.entry.blob.native for need in binary.needs}
    return other is not None and not needs.isdisjoint(other.imported_as)


def _headers(builds: Mapping[Platform, Build], platforms: Sequence[Platform]) -> Iterator[Entry]:
    """One folder if all ABIs agree. Otherwise each ABI has a whole folder of its own, which Prefab reads instead."""
    own = {platform: distinct(build.headers) for platform, build in builds.items() if build.headers}
    contents = [{(entry.path, entry.blob.sha256) for entry in headers} for headers in own.values()]
    common = set.intersection(*contents)
    is_shared = all(each == common for each in contents)
    if is_shared or any(platform not in own for platform in platforms):
        first = next(iter(own.values()))
        yield from below("include", (entry for entry in first if (entry.path, entry.blob.sha256) in common))
    for platform in () if is_shared else platforms:
        yield from below(f"{_build_folder(platform)}/include", own.get(platform, ()))


def _build_folder(platform: Platform) -> str:
    return f"libs/android.{platform.android_abi}"


def _stl_of(binary: Binary) -> str:
    needs = [need.name for need in binary.needs]
    if shared := next((prefab.SHARED_STLS[name] for name in needs if name in prefab.SHARED_STLS), None):
        return shared
    if binary.symbols and any(map(binary.symbols.defines, _IN_STATIC_STL)):
        return "c++_static"
    return "system" if "libstdc++.so" in needs else "none"
