"""Where a layout's loader looks inside a JAR."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from packager.core.errors import UsageError
from packager.core.file_names import JAVA_DOMAIN, folder_of, is_symbols, library_name
from packager.core.platforms import Platform, spelled
from packager.core.templates import Variables, fill
from packager.ecosystems.shared.naming import with_plain_suffix
from packager.model.entry import Entry, parents
from packager.model.layout import JarLayout, Layout, Slot, recognise
from packager.model.tree import Tree

_INSIDE_A_BUNDLE = re.compile(r"\.dSYM/.*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Places:
    jar: JarLayout
    package: str | None = None
    """The Java package that the user named, with `/` between its names."""
    version: Callable[[], str] = str

    @property
    def home(self) -> str:
        """The folders that all the loader's paths begin with: `ai/onnxruntime/native`, or none."""
        return folder_of(self.jar.path.partition("{")[0])

    def slot(self, path: str) -> Slot | None:
        """For a path that is shaped like the loader's and names a platform, in any spelling."""
        slot = self.jar.locate(_INSIDE_A_BUNDLE.sub("", path))
        return slot if slot and (slot.platforms or spelled(slot.token)) else None

    def root(self, path: str) -> str | None:
        """What stands before the part of `path` that the loader knows; None for a loose library."""
        roots = [root for root in ["", *(f"{each}/" for each in parents(path))] if self.slot(path.removeprefix(root))]
        if "{package}" not in self.jar.path:
            return next(iter(roots), None)
        # Any folders would pass for a package, such as `out` in `out/win-x64/x.dll`.
        likely = [root for root in roots if self.is_in_a_package(path.removeprefix(root))]
        return next(iter(likely or ([] if self.package else roots)), None)

    def is_in_a_package(self, path: str) -> bool:
        """Whether the user's Java package, or else what looks like one, stands where the layout has it."""
        before, variable, _ = self.jar.path.partition("{package}")
        package = re.escape(self.package) if self.package else JAVA_DOMAIN
        return bool(variable and re.match(f"{'.+/' if before else ''}(?:{package})/", path))

    def respelled(self, path: str) -> list[str]:
        """`path` as the loader spells its platform: twice for a universal build, and as it is for one that it lacks."""
        if not (slot := self.slot(path)) or slot.platforms:
            return [path]
        start, end = slot.span
        return [path[:start] + (self._token(each) or slot.token) + path[end:] for each in spelled(slot.token)]

    def for_loose(self, file: str, platform: Platform) -> str:
        """A library that already has the name that the loader asks for keeps it."""
        named = library_name(file)
        assert named is not None
        variables: Variables = {
            "package": self._required_package,
            "version": self.version,
            # A platform that the loader lacks is left for the rules to name.
            "platform": self._token(platform) or str(platform),
            "file": with_plain_suffix(file),
            "prefix": named.prefix,
            "name": named.name.removeprefix("lib") if "lib{name}" in self.jar.path and not named.prefix else named.name,
            "suffix": self.jar.suffix(platform),
        }
        path = fill(self.jar.path, variables)
        as_named = f"{folder_of(path)}/{with_plain_suffix(file)}".lstrip("/")
        slot = self.slot(as_named)
        return as_named if slot and platform in slot.platforms else path

    def _token(self, platform: Platform) -> str | None:
        """Most loaders do not tell musl from glibc."""
        return self.jar.token(platform) or self.jar.token(Platform(platform.os.removesuffix("-musl"), platform.arch))

    def _required_package(self) -> str:
        if not self.package:
            hint = "pass --package, like org.example"
            raise UsageError("this layout files libraries under a Java package", hint=hint)
        return self.package


def package_folder(package: str | None) -> str | None:
    names = re.split(r"[./\\]", package.strip("./\\ ")) if package else []
    if not all(map(str.isidentifier, names)):
        raise UsageError(f"`{package}` is not a Java package", hint="write --package like org.example")
    return "/".join(names) or None


def is_library(entry: Entry) -> bool:
    """A file that is only named as one counts too, so that the rules see it."""
    return not entry.path.endswith(".class") and library_name(entry.path) is not None and not is_symbols(entry.path)


def recognised_layout(trees: Iterable[Tree]) -> Layout | None:
    """The layout that the paths show. Names alone show none, since they say nothing about the loader."""
    paths = [entry.path for tree in trees for entry in tree.entries if is_library(entry)]
    layout = recognise(paths)
    return (
        layout if layout and layout.jar and any(Places(layout.jar).root(path) is not None for path in paths) else None
    )
