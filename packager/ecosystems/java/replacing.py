"""What `--replace` does differently for JARs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from packager.core.file_names import file_name, library_name
from packager.core.platforms import Platform
from packager.ecosystems.java.drops import split_drop
from packager.ecosystems.java.format import JAR
from packager.ecosystems.java.identity import inherited_identity
from packager.ecosystems.java.inputs import MODULE_DESCRIPTOR, sort_inputs
from packager.ecosystems.java.metadata.manifest import is_signature_file
from packager.ecosystems.java.options import JarSpec
from packager.ecosystems.java.places import Places, detect_layout, package_folder
from packager.ecosystems.java.testing import test_jar_name
from packager.model.layout import Layout
from packager.model.tree import Tree
from packager.transforms.replacing.conventions import Conventions

_ABOUT_THE_JAR = re.compile(r"META-INF/(?:MANIFEST\.MF|INDEX\.LIST|maven/.+|services/[^/]+)", re.IGNORECASE)


@dataclass(frozen=True)
class JarConventions(Conventions):
    places: Places | None

    joins_inputs = True

    @classmethod
    def of(cls, spec: JarSpec, trees: Sequence[Tree], layout: Layout | None) -> "JarConventions":
        inputs = sort_inputs(trees, spec.base, test_jar_name(layout))
        layout = layout or detect_layout([*inputs.parts, *inputs.drops])
        version = inherited_identity(inputs)[0].version or "0"
        places = Places(layout.jar, package_folder(spec.package), lambda: version) if layout and layout.jar else None
        return cls(JAR, places)

    def usable(self, fix: Tree) -> Tree:
        """Of a drop, what `merge-jars` would take from it."""
        if fix.format.is_package:
            return super().usable(fix)
        drop = split_drop(fix, self.places)
        taken = [*drop.in_place, *drop.loose]
        return replace(fix, entries=tuple(each for each in taken if not self.describes_package(fix, each.path)))

    def describes_package(self, package: Tree, path: str) -> bool:
        return bool(_ABOUT_THE_JAR.fullmatch(path) or MODULE_DESCRIPTOR.fullmatch(path) or is_signature_file(path))

    def stored_name(self, file: str, platform: Platform) -> str:
        if not (self.places and (named := library_name(file))):
            return file
        places = msgspec.structs.replace(self.places, package="any")  # Only the file's name is wanted.
        has_version = places.jar.versioned_names or "{version}" in places.jar.path
        return file_name(places.path_for_loose(file if has_version else named.unversioned, platform))
