"""How JARs are read, written and loaded."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from packager.core.errors import PkgError
from packager.core.regex import Regex
from packager.ecosystems.java.metadata.manifest import MANIFEST_PATH, is_signature_file
from packager.ecosystems.java.metadata.pom import Pom
from packager.model.entry import Entry
from packager.model.format import Format

TESTS = "testing"
"""The kind of the test JAR in `release.json`."""
EMBEDDED_POM = Regex(r"META-INF/maven/[^/]+/[^/]+/pom\.xml")
_FOR_LATER_VERSIONS = Regex(r"(?:^|/)(?:META-INF/versions/|module-info\.class$)")
_VERSION_OF_JAVA_1 = 45


class JarFormat(Format):
    name = "jar"
    suffix = ".jar"
    metadata_files = Regex(
        r"(?:^|/)META-INF/(?:MANIFEST\.MF|[^/]+\.SF|services/[^/]+|maven/.+/pom\.(?:xml|properties))$|\.pom$"
    )
    has_folder_entries = True  # Class-path scanners find a Java package only by its folder's entry.
    is_unpacked = False
    host = "the JVM"
    follows_layout = True
    loads_by_path = True

    def entry_rank(self, name: str) -> int:
        """`JarInputStream` finds the manifest and the signatures only at the very start."""
        return {"META-INF/": 0, MANIFEST_PATH: 1}.get(name, 2 if is_signature_file(name) else 3)

    def stands_in_for_a_library(self, path: str) -> bool:
        """AIX names its shared libraries like static ones, and a folder with classes is a Java package."""
        return path.endswith((".a", ".class"))

    def dependencies(self, metadata: Iterable[Entry]) -> list[str]:
        found = []
        for entry in (entry for entry in metadata if EMBEDDED_POM.fullmatch(entry.path)):
            with suppress(PkgError):
                found += Pom(entry.blob.content, entry.path).dependencies
        return found

    def runtime_floors(self, name: str, entries: Sequence[Entry]) -> dict[str, str]:
        """The oldest Java that can load all of its classes, apart from those that only later versions look at."""
        versions = (
            entry.blob.classes[0].version
            for entry in entries
            if entry.blob.classes and entry.path.endswith(".class") and not _FOR_LATER_VERSIONS.search(entry.path)
        )
        if not (newest := max(versions, default=0)):
            return {}
        release = newest - _VERSION_OF_JAVA_1 + 1
        return {"Java": str(release) if release >= 5 else f"1.{release}"}


JAR = JarFormat()
