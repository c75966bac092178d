"""How npm packages are read and loaded."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from packager.core.file_names import file_name
from packager.core.platforms import Platform
from packager.core.regex import Regex
from packager.ecosystems.npm.metadata.package_json import PACKAGE_JSON, find_package_json
from packager.ecosystems.npm.node_platforms import LIBCS, platforms_of
from packager.model.entry import Entry
from packager.model.format import Format, Place

PREBUILDS = Regex(r"(?:^|/)prebuilds/(?P<folder>(?P<os>[a-z\d]+)-(?P<cpus>[a-z\d+]+))/[^/]+\Z")
"""A file in a folder that node-gyp-build chooses by, such as `prebuilds/darwin-x64+arm64/`."""
_LINUX_ADDON = Regex(r"\.(?P<platform>linux-(?P<cpu>[a-z\d]+)-(?P<libc>gnu|musl)[a-z]*)\.node\Z")
"""A file that the loader of NAPI-RS chooses by its name, such as `core.linux-x64-gnu.node`."""
_VERSION_AT_END = Regex(r"-v?\d+\.\d+\.\d+(?:[-+].*)?$")


class NpmFormat(Format):
    name = "npm"
    suffix = ".tgz"
    container = "tar"
    marker = PACKAGE_JSON
    metadata_files = Regex(f"^{re.escape(PACKAGE_JSON)}$")
    has_folder_entries = False
    opens_nested_archives = True
    installed_link = "which npm leaves out when it installs the package"
    host = "Node.js"

    def declared_platforms(self, name: str, stem: str, systems: Collection[str]) -> tuple[Platform, ...]:
        """None, because installers choose by `package.json`, which the format's own rules compare with the binaries."""
        return ()

    def is_for_musl_only(self, files: Iterable[Entry]) -> bool:
        package = find_package_json(files)
        return package is not None and (package.libc_in_name == "musl" or not package.libc.accepts("glibc"))

    def platform_folder(self, path: str) -> Place | None:
        """An addon's name, or a folder in `prebuilds/`, where a tag as in `node.napi.musl.node` gives the libc."""
        if addon := _LINUX_ADDON.search(path):
            named = platforms_of("linux", addon["cpu"], addon["libc"].replace("gnu", "glibc"))
            return Place(addon["platform"], named, is_certain=True) if named else None
        if not (match := PREBUILDS.search(path)):
            return None
        libc = next((tag for tag in file_name(path).split(".") if tag in LIBCS.values()), None)
        platforms = [each for cpu in match["cpus"].split("+") for each in platforms_of(match["os"], cpu, libc)]
        return Place(match["folder"], tuple(platforms), is_certain=True) if platforms else None

    def has_only_generated_loader(self, files: Mapping[str, Entry]) -> bool:
        package = find_package_json(files.values())
        return bool(package and package.record.get("direct") and package.record.get("addons"))

    def has_install_script(self, files: Mapping[str, Entry]) -> bool:
        package = find_package_json(files.values())
        return bool(package and package.has_install_script)

    def dependencies(self, metadata: Iterable[Entry]) -> list[str]:
        package = find_package_json(metadata)
        return package.dependencies if package else []

    def runtime_floors(self, name: str, entries: Sequence[Entry]) -> dict[str, str]:
        package = find_package_json(entries)
        return {self.host: oldest} if package and (oldest := package.oldest_node) else {}

    def name_without_version(self, stem: str, paths: Iterable[str]) -> str | None:
        """`npm pack` ends the name with the version, whose prerelease label may be any text."""
        return f"{stem[: match.start()]}-*" if (match := _VERSION_AT_END.search(stem)) else None


NPM = NpmFormat()


def is_addon(entry: Entry) -> bool:
    return entry.path.endswith(".node")
