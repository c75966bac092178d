"""How JARs are read, written and loaded."""

import re
from collections.abc import Iterable
from contextlib import suppress

from packager.core.errors import PkgError
from packager.ecosystems.java.metadata.manifest import MANIFEST_PATH, is_signature_file
from packager.ecosystems.java.metadata.pom import Pom
from packager.model.entry import Entry
from packager.model.format import Format

TESTS = "testing"
"""The kind of the test JAR in `release.json`."""
EMBEDDED_POM = re.compile(r"META-INF/maven/[^/]+/[^/]+/pom\.xml")


class JarFormat(Format):
    name = "jar"
    suffix = ".jar"
    metadata_files = re.compile(
        r"(?:^|/)META-INF/(?:MANIFEST\.MF|[^/]+\.SF|services/[^/]+|maven/.+/pom\.(?:xml|properties))$|\.pom$"
    )
    has_folder_entries = True  # Class-path scanners find a Java package only by its folder's entry.
    is_unpacked = False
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


JAR = JarFormat()
