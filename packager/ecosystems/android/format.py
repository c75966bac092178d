"""How AARs are read, written and loaded."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from packager.core.file_names import folder_of, library_name
from packager.core.platforms import android_platform
from packager.core.regex import Regex
from packager.ecosystems.android.metadata import prefab
from packager.ecosystems.android.metadata.manifest import MANIFEST_PATH, read_min_sdk
from packager.ecosystems.java.format import JAR
from packager.model.entry import Entry
from packager.model.format import Format, Place

CLASSES_PATH = "classes.jar"
_JNI_FOLDER = Regex(r"jni/(?P<folder>(?P<id>[^/]+))/")
_PREFAB_FOLDER = Regex(prefab.LIBRARY_FOLDER)


class AarFormat(Format):
    name = "aar"
    suffix = ".aar"
    marker = MANIFEST_PATH
    metadata_files = Regex(
        r"(?:^|/)(?:AndroidManifest\.xml|aar-metadata\.properties"
        r"|prefab/(?:prefab|modules/[^/]+/(?:module|libs/[^/]+/abi))\.json)$"
    )
    host = "the JVM"
    loads_by_path = True

    def loaded_path(self, path: str) -> str:
        """An app has all libraries of an ABI in one folder, those that it links through Prefab too."""
        match = _PREFAB_FOLDER.match(path)
        return f"jni/{match['id']}/{path[match.end() :]}" if match else path

    def platform_folder(self, path: str) -> Place | None:
        """The ABI in `jni/arm64-v8a/`, or in Prefab's `libs/android.arm64-v8a/`."""
        if not (match := _JNI_FOLDER.match(path) or _PREFAB_FOLDER.match(path)):
            return None
        platform = android_platform(match["id"])
        return Place(match["folder"], (platform,) if platform else (), is_certain=True)

    def required_soname(self, path: str) -> str | None:
        named = library_name(path)
        return named.unversioned if named and self.platform_folder(path) else None

    def is_linked_by_users(self, path: str) -> bool:
        return _PREFAB_FOLDER.fullmatch(f"{folder_of(path)}/") is not None

    def stands_in_for_a_library(self, path: str) -> bool:
        """A Prefab module may be a static library."""
        return path.endswith(".a") and _PREFAB_FOLDER.match(path) is not None

    def dependencies(self, metadata: Iterable[Entry]) -> list[str]:
        entries = list(metadata)
        found = JAR.dependencies(entries)
        for entry in (entry for entry in entries if entry.path == prefab.PACKAGE_PATH):
            with suppress(ValueError):
                found += prefab.read_dependencies(entry.blob.content)
        return found

    def runtime_floors(self, name: str, entries: Sequence[Entry]) -> dict[str, str]:
        """Gradle refuses to build an app whose `minSdk` is below the manifest's."""
        content = next((entry.blob.content for entry in entries if entry.path == MANIFEST_PATH), b"")
        with suppress(ValueError):
            if level := read_min_sdk(content):
                return {"minSdk": str(level)}
        return {}


AAR = AarFormat()
