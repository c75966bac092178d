"""Plan a fat JAR and the files that go beside it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import ClassVar

from packager.core.errors import PkgError, UsageError
from packager.ecosystems.java.classifiers import classifier_jars
from packager.ecosystems.java.identity import (
    Identity,
    inherited_identity,
    kept_version,
    of_other_versions,
    pom_for,
    renamed_entries,
)
from packager.ecosystems.java.inputs import TESTING, JarInputs, sort_inputs
from packager.ecosystems.java.joining import first_prevails, joined, own_entries, unsigned
from packager.ecosystems.java.placement import Placement
from packager.ecosystems.java.places import Places, package_folder, recognised_layout
from packager.ecosystems.java.testing import chosen_test_libraries
from packager.ecosystems.shared.absent_platforms import Claimed
from packager.model.blob import Blob
from packager.model.layout import Layout
from packager.model.manifest import ArtifactKind
from packager.model.output import OutputSpec, PlanInputs
from packager.model.plan import Plan
from packager.model.tree import Entry, Tree, TreeKind, distinct, platforms_of

_MAVEN_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*")
_SIBLINGS: tuple[ArtifactKind, ...] = ("sources", "javadoc")


class JarSpec(OutputSpec, frozen=True, kw_only=True, tag="jar"):
    """A fat JAR, from per-platform drops, JARs or loose libraries."""

    opens: ClassVar[frozenset[TreeKind]] = frozenset({"jar", "zip", "tar"})

    base: str | None = None
    """The JAR whose name and manifest prevail. The default is the one with classes."""
    group: str | None = None
    """The Maven group, for a POM where the inputs bring none."""
    package: str | None = None
    """The Java package, for layouts that file loose libraries under one."""
    restamp: bool = False
    """Put the stamp's Maven version in every name, POM and manifest."""
    keep_symbols: bool = False
    """Leave `.pdb` and `.dSYM` files in the JAR."""
    drop_signature: bool = False
    """Remove the signature of a signed input JAR."""
    classifiers: bool = False
    """Make a JAR for each platform too."""

    def plan(self, materials: PlanInputs) -> list[Plan]:
        inputs = sort_inputs(materials.trees, self.base)
        layout = materials.layout or recognised_layout([*inputs.parts, *inputs.drops])
        _require_places(inputs, layout)
        old, pom = inherited_identity(inputs)
        new = self._identity(old, materials)
        renamed = bool(inputs.parts) and (new.stem != old.stem or self.restamp)

        placed = self._placed(inputs, layout, lambda: old.version or materials.stamp().maven)
        symbols = distinct(placed.symbols())
        shipped = [*placed.shipped, *(symbols if self.keep_symbols else ()), *materials.extras]
        entries, disputes = joined(shipped, led=inputs.base is not None, settled=self.base is not None)
        if renamed or (new.version and not inputs.parts):
            entries = list(renamed_entries(entries, pom, new, restamp=self.restamp or not inputs.parts))

        stale = [*of_other_versions(chain(*inputs.siblings.values()), old), *kept_version(new, materials.given_stamp)]
        fat = Plan(
            tree=Tree(name=new.file_name(), kind="jar", entries=tuple(entries)),
            kind="jar",
            platforms=platforms_of(entries),
            coordinates=new.coordinates(),
            layout=materials.layout,
            findings=(*placed.findings, *disputes, *placed.absent_platforms(inputs.drops), *stale),
        )
        thin = classifier_jars(fat, new, layout.jar if layout else None) if self.classifiers else ()
        plans = [*thin, *self._siblings(inputs, pom, new)]
        if own_pom := pom_for(new, pom, renamed):
            plans.append(Plan.copy(f"{new.stem}.pom", own_pom, "pom", new.coordinates("")))
        if inputs.testing or placed.test_libraries:
            plans.append(self._testing(inputs.testing, placed.test_libraries, layout))
        if symbols and not self.keep_symbols:
            tree = Tree(name=f"{fat.tree.stem}-symbols.zip", kind="zip", entries=symbols)
            plans.append(Plan(tree=tree, kind="symbols"))
        return [fat, *(replace(plan, belongs_to=fat.name) for plan in plans)]

    def _placed(self, inputs: JarInputs, layout: Layout | None, version: Callable[[], str]) -> Placement:
        places = Places(layout.jar, package_folder(self.package), version) if layout and layout.jar else None
        placed = Placement(layout, places)
        placed.add_jar(own_entries([unsigned(jar, self.drop_signature) for jar in inputs.parts], inputs.base))
        for drop in inputs.drops:
            placed.add_drop(drop)
        return placed

    def _identity(self, old: Identity, materials: PlanInputs) -> Identity:
        for typed in filter(None, [self.name, self.variant, self.group]):
            if not _MAVEN_NAME.fullmatch(typed):
                raise UsageError(
                    f"`{typed}` cannot be part of a Maven name", hint="use ASCII letters, digits and _ . -"
                )
        if self.group and old.group not in ("", self.group):
            raise PkgError(f"the POM's group is {old.group}, not {self.group}", hint="leave out --group")
        name = self.name or old.name or (materials.file or "").rpartition(".")[0]
        if not name:
            raise UsageError("the JAR needs a name", hint="pass --base or --name, or name the one file with -o fat.jar")
        needs_version = self.restamp or not (old.name or materials.file)
        version = materials.stamp().maven if needs_version else old.version
        classifier = "" if self.classifiers else old.classifier
        return Identity("-".join(filter(None, [name, self.variant])), version, self.group or old.group, classifier)

    def _siblings(self, inputs: JarInputs, pom: Blob | None, new: Identity) -> Iterator[Plan]:
        """Sources and javadoc go along byte for byte, unless they must be restamped or several joined."""
        for kind in _SIBLINGS:
            jars = inputs.siblings.get(kind, [])
            name, coordinates = new.file_name(kind), new.coordinates(kind)
            if len(jars) == 1 and jars[0].file and not self.restamp:
                yield Plan.copy(name, jars[0].file, kind, coordinates)
            elif jars:
                # Each build machine gives sources its own line ends, and javadoc its own dates.
                entries, notes = first_prevails(self._joined(jars))
                restamped = renamed_entries(entries, pom, new, restamp=True) if self.restamp else entries
                tree = Tree(name=name, kind="jar", entries=tuple(restamped))
                yield Plan(tree=tree, kind=kind, coordinates=coordinates, findings=tuple(notes))

    def _testing(self, jars: Sequence[Tree], libraries: Sequence[Claimed], layout: Layout | None) -> Plan:
        chosen, notes = chosen_test_libraries(libraries, layout.test_platforms if layout else ())
        entries = distinct([*self._joined(jars), *chosen])
        tree = Tree(name=TESTING if not self.variant else f"testing-{self.variant}.jar", kind="jar", entries=entries)
        return Plan(tree=tree, kind="testing", platforms=platforms_of(chosen), published=False, findings=tuple(notes))

    def _joined(self, jars: Iterable[Tree]) -> list[Entry]:
        entries = (entry for jar in jars for entry in unsigned(jar, self.drop_signature).entries)
        return joined(entries, led=True, settled=True)[0]


def _require_places(inputs: JarInputs, layout: Layout | None) -> None:
    if layout and not layout.jar:
        raise UsageError(f"the layout {layout.name} says nothing about JARs", hint="`pkg layouts` shows which do")
    if not layout and not inputs.parts:
        hint = "for loose libraries, say where their loader looks with --layout; `pkg layouts` lists them"
        raise UsageError("there is no JAR among the inputs, and no layout that their paths show", hint=hint)
