"""Which of a package's files and exported symbols its users can have relied on."""

import re
from functools import cached_property

from packager.binaries.facts import Binary
from packager.core.file_names import file_name, is_extension_module, python_init_functions
from packager.core.platforms import Platform, named_in
from packager.diffs.internal_symbols import is_internal
from packager.model.entry import Entry
from packager.model.layout import recognise
from packager.model.tree import Tree

# Where auditwheel, delvewheel and delocate put the libraries that they bundle, and the hash that the first two add.
_BUNDLED = re.compile(r"(?:\.libs|(?:^|/)\.dylibs)/[^/]+$|-(?:[0-9a-f]{8}|[0-9a-f]{32})[-.][^/]*$")
_HEADER = re.compile(r"\.(?:h|hh|hpp|hxx)$")
_NOT_USED_BY_PROGRAMS = re.compile(
    r"(?:^|/)(?:licen[cs]es?|copying|notices?|readme|changelog|changes|history|authors)(?:[-_.][^/]*\.(?:txt|md|rst))?"
    r"(?:\.(?:txt|md|rst))?$"
    r"|\.dist-info/(?!entry_points\.txt$)|^META-INF/(?:maven/|[^/]+\.(?:SF|RSA|DSA|EC)$)"
    r"|(?:^|/)__pycache__/|\$\d[^/]*\.class$",
    re.IGNORECASE,
)
_JNI = re.compile(r"_?(?:Java_|JNI_OnLoad)")
_JAVACPP_WRAPPER = re.compile(r"(?:lib)?jni[A-Za-z]")


class Interface:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def serves(self, platform: Platform) -> bool:
        """False for code that is for another system than the one on which installers choose this package."""
        return not self._tagged_systems or _system(platform) in self._tagged_systems

    def platforms_of(self, entry: Entry) -> set[Platform]:
        """The platforms that a file is for. Empty if it is for all."""
        return set(entry.blob.platforms or named_in(entry.path) or self._tree.format.platforms_served_by(entry))

    def has_file(self, entry: Entry) -> bool:
        """False for documents, packaging metadata, compiler by-products, bundled libraries and foreign code."""
        if binaries := entry.blob.native:
            is_loaded = _is_module(entry) or self._is_loaded_by_host(entry) or not self.is_bundled(entry)
            return is_loaded and any(self.serves(binary.platform) for binary in binaries)
        return not _NOT_USED_BY_PROGRAMS.search(entry.path)

    def is_bundled(self, entry: Entry) -> bool:
        """Whether this library is there only for the package's own binaries.

        That is so if a repair tool copied it in, or if a module of the package's host imports it and there are no
        headers for anything else to be built with.
        """
        if _BUNDLED.search(entry.path):
            return self.is_imported(entry)
        return not _names(entry).isdisjoint(self._imported_by_modules) and not self._is_called_by_jna(entry)

    def is_imported(self, entry: Entry) -> bool:
        return file_name(entry.path).lower() in self._imported_files

    def is_linked_to(self, entry: Entry, binary: Binary) -> bool:
        """Whether users' own code can link to this binary, or look up its functions by name."""
        if binary.role == "executable" or self.is_bundled(entry):
            return False
        if _is_named_as_module(entry):
            return False
        # A library with a host's entry points may have a C API too. Only that host's own packages rule this out.
        return self._has_headers or not self._is_loaded_by_host(entry) or self._is_called_by_jna(entry)

    def public_exports(self, entry: Entry, binary: Binary, names: frozenset[str]) -> frozenset[str]:
        """Those of these exports of a binary that users can have called."""
        if not self.is_linked_to(entry, binary):
            return names & binary.entry_points
        return frozenset(name for name in names if not is_internal(name, is_weak=name in binary.weak_exports))

    def _is_loaded_by_host(self, entry: Entry) -> bool:
        """Whether it is a Python module in a wheel, an addon in an npm package, or a JNI library in a JAR or AAR."""
        match self._tree.format.host:
            case "Python":
                return any(is_python_module(entry, binary) for binary in entry.blob.native)
            case "Node.js":
                return is_node_addon(entry)
            case "the JVM":
                return any(map(is_jni, entry.blob.native))
        return False

    def _is_called_by_jna(self, entry: Entry) -> bool:
        """Whether it is where JNA finds a library by name, or exports a function that a class maps directly."""
        if self._has_jna_layout and entry.path.count("/") == 1:
            return True
        return any(not self._jna_functions.isdisjoint(binary.exports or ()) for binary in entry.blob.native)

    @cached_property
    def _has_jna_layout(self) -> bool:
        layout = recognise(entry.path for entry in self._tree.entries) if self._tree.format.follows_layout else None
        return layout is not None and layout.name == "jna"

    @cached_property
    def _jna_functions(self) -> set[str]:
        classes = (each for entry in self._tree.entries for each in entry.blob.classes if each.uses_jna)
        return {method.name for each in classes for method in each.native_methods}

    @cached_property
    def _tagged_systems(self) -> set[str]:
        promises = self._tree.format.promises(self._tree.name)
        return {_system(platform) for promise in promises for platform in promise.platforms}

    @cached_property
    def _imported_files(self) -> set[str]:
        return {name for entry in self._tree.entries for name in _imports(entry)}

    @cached_property
    def _imported_by_modules(self) -> set[str]:
        """What the host's modules import, directly or through other libraries. Empty where there are headers."""
        if self._has_headers:
            return set()
        entries = [entry for entry in self._tree.entries if entry.blob.native]
        importers = [entry for entry in entries if self._is_loaded_by_host(entry) and not _is_javacpp_wrapper(entry)]
        reached: set[str] = set()
        while names := {name for entry in importers for name in _imports(entry)} - reached:
            reached |= names
            importers = [entry for entry in entries if not _names(entry).isdisjoint(names)]
        return reached

    @cached_property
    def _has_headers(self) -> bool:
        return any(_HEADER.search(entry.path) for entry in self._tree.entries)


def is_python_module(entry: Entry, binary: Binary) -> bool:
    return not python_init_functions(entry.path).isdisjoint(binary.entry_points)


def is_node_addon(entry: Entry) -> bool:
    return entry.path.endswith(".node") and bool(entry.blob.native)


def is_jni(binary: Binary) -> bool:
    return any(map(_JNI.match, binary.entry_points))


def _is_module(entry: Entry) -> bool:
    return is_node_addon(entry) or any(is_python_module(entry, binary) for binary in entry.blob.native)


def _is_named_as_module(entry: Entry) -> bool:
    """Whether it is a module under a name that no linker looks for, unlike `libx.so` or `x.dll`."""
    name = file_name(entry.path)
    is_plain_module = name.endswith(".so") and not name.startswith("lib")
    return _is_module(entry) and (is_node_addon(entry) or is_extension_module(name) or is_plain_module)


def _is_javacpp_wrapper(entry: Entry) -> bool:
    """JavaCPP wraps `libx` in `libjnix`. Users' own wrappers, in other JARs, link to `libx` too."""
    return any(map(is_jni, entry.blob.native)) and _JAVACPP_WRAPPER.match(file_name(entry.path)) is not None


def _names(entry: Entry) -> set[str]:
    """The names that satisfy an import. A library that a JAR's loader has loaded first is found by its SONAME."""
    names = (entry.path, *(binary.soname for binary in entry.blob.native if binary.soname))
    return {file_name(name).lower() for name in names}


def _imports(entry: Entry) -> set[str]:
    return {file_name(need.name).lower() for binary in entry.blob.native for need in binary.needs}


def _system(platform: Platform) -> str:
    """A plain `linux` tag does not say which C library it is for, so musl and Android count as Linux."""
    return "linux" if platform.os in ("linux-musl", "android") else platform.os
