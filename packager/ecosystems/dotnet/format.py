"""How NuGet packages are read, written and loaded."""

import re
from collections.abc import Collection, Iterable, Mapping
from urllib.parse import unquote

from packager.core.file_names import is_symbols
from packager.core.platforms import Platform, apple_platform, spelled
from packager.core.regex import Regex
from packager.model.entry import Entry
from packager.model.format import Format, Place

_RUNTIME_FOLDER = Regex(r"runtimes/([^/]+)/native(?:/|$)", re.IGNORECASE)
_BELOW_NATIVE = Regex(r"^(runtimes/[^/]+/native/).*/")
_SYSTEM_VERSION = Regex(r"^(win|osx|ubuntu|alpine)(?:\.[\d.]+|7|81?|10)(?=-)")
_VERSION_AT_END = Regex(r"(?:\.\d+){3,4}(?:[-+].*)?$")


class NupkgFormat(Format):
    name = "nupkg"
    suffix = ".nupkg"
    metadata_files = Regex(
        r"(?:^|/)(?:\[Content_Types\]\.xml|_rels/\.rels)$|\.(?:nuspec|psmdcp)$"
        # A file that is added by itself is scanned under its name alone.
        r"|^(?:build[a-z]*/.*|[^/]*)\.(?:props|targets)$"
    )
    has_folder_entries = False
    loads_by_path = True
    copies_imported_libraries = True

    def unpacked_path(self, path: str) -> str:
        return unquote(path)

    def loaded_path(self, path: str) -> str:
        """A build copies everything below `native/` into one folder."""
        return unquote(_BELOW_NATIVE.sub(r"\1", path))

    def install_folder_length(self, stem: str) -> int:
        """Allow for the path of NuGet's package cache, and for its subfolder named for the id and version."""
        return 40 + len(stem)

    def is_installed_everywhere(self, name: str) -> bool:
        return True

    def platform_folder(self, path: str) -> Place | None:
        """The runtime identifier in `runtimes/linux-x64/native/`."""
        if not (match := _RUNTIME_FOLDER.match(path)):
            return None
        identifier = _SYSTEM_VERSION.sub(r"\1", match[1].lower())
        return Place(match[1], spelled(identifier) or apple_platform(identifier), is_certain=True)

    def stands_in_for_a_library(self, path: str) -> bool:
        """NuGet copies every file in a runtime's folder, so any file but debug symbols makes the folder complete."""
        return not is_symbols(path)

    def dependencies(self, metadata: Iterable[Entry]) -> list[str]:
        from packager.ecosystems.dotnet.metadata.nuspec import nuspec_in

        return [each.id for each in nuspec.dependencies] if (nuspec := nuspec_in(metadata)) else []

    def passed_on_dependencies(self, entries: Iterable[Entry]) -> Mapping[str, Collection[str]]:
        """A meta-package's own parts are left out, since `pkg diff` reports those as packages and platforms."""
        from packager.ecosystems.dotnet.metadata.frameworks import parse_framework
        from packager.ecosystems.dotnet.metadata.ids import is_part
        from packager.ecosystems.dotnet.metadata.nuspec import nuspec_in

        if not (nuspec := nuspec_in(entries)):
            return {}
        return {
            str(parse_framework(framework) or framework): [
                each.id for each in group if not is_part(each.id, of=nuspec.field("id"))
            ]
            for framework, group in nuspec.dependency_groups.items()
        }

    def platforms_served_by(self, entry: Entry) -> Collection[Platform]:
        """An MSBuild file that names only files in `runtimes/` is there for their platforms."""
        from packager.ecosystems.dotnet.metadata.msbuild import MSBUILD_PATH, referenced_paths

        named = referenced_paths(entry.path, entry.blob.content) if MSBUILD_PATH.match(entry.path) else []
        places = [self.platform_folder(start) for start, *_ in named]
        return [platform for place in places if place for platform in place.platforms] if all(places) else ()

    def name_without_version(self, stem: str, paths: Iterable[str]) -> str | None:
        """An id may end in numbers, as `Lib.Cuda.12` does, so the nuspec's name tells where the version starts."""
        ids = (path.removesuffix(".nuspec") for path in paths if path.endswith(".nuspec"))
        named = (each for each in ids if re.match(rf"{re.escape(each)}\.\d", stem, re.IGNORECASE))
        return f"{next(named, None) or _VERSION_AT_END.sub('', stem)}*"


NUPKG = NupkgFormat()
