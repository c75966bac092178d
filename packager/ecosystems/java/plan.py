"""Plan a fat JAR and the files that go beside it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from packager.core.errors import PkgError, UsageError
from packager.ecosystems.java.classifiers import classifier_jars
from packager.ecosystems.java.format import JAR, TESTS
from packager.ecosystems.java.identity import (
    Identity,
    inherited_identity,
    kept_version,
    of_other_versions,
    pom_for,
    renamed_entries,
)
from packager.ecosystems.java.inputs import JarInputs, sort_inputs
from packager.ecosystems.java.joining import first_prevails, joined, own_entries, unsigned
from packager.ecosystems.java.options import JarSpec
from packager.ecosystems.java.placement import Placement
from packager.ecosystems.java.places import Places, package_folder, recognised_layout
from packager.ecosystems.java.testing import chosen_test_libraries, test_jar_name
from packager.ecosystems.shared.absent_platforms import Claimed
from packager.model.blob import Blob
from packager.model.entry import Entry, distinct, platforms_of
from packager.model.layout import Layout
from packager.model.plan import Plan
from packager.model.plan_inputs import PlanInputs
from packager.model.tree import Tree

_MAVEN_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*")
_SIBLINGS = ("sources", "javadoc")


def lay_out(spec: JarSpec, inputs: PlanInputs) -> list[Plan]:
    jars = sort_inputs(inputs.trees, spec.base, test_jar_name(inputs.layout))
    layout = inputs.layout or recognised_layout([*jars.parts, *jars.drops])
    _require_places(jars, layout)
    old, pom = inherited_identity(jars)
    new = _new_identity(spec, old, inputs)
    renamed = bool(jars.parts) and (new.stem != old.stem or spec.restamp)

    placed = _place(spec, jars, layout, lambda: old.version or inputs.version())
    symbols = distinct(placed.symbols())
    shipped = [*placed.shipped, *(symbols if spec.keep_symbols else ()), *inputs.extras]
    entries, disputes = joined(shipped, led=jars.base is not None, settled=spec.base is not None)
    if renamed or (new.version and not jars.parts):
        entries = list(renamed_entries(entries, pom, new, restamp=spec.restamp or not jars.parts))

    stale = [*of_other_versions(chain(*jars.siblings.values()), old), *kept_version(new, inputs.given_stamp)]
    fat = Plan(
        tree=Tree(name=new.file_name(), container="zip", format=JAR, entries=tuple(entries)),
        kind=JAR.name,
        platforms=platforms_of(entries),
        coordinates=new.coordinates(),
        layout=inputs.layout,
        findings=(*placed.findings, *disputes, *placed.absent_platforms(jars.drops), *stale),
    )
    thin = classifier_jars(fat, new, layout.jar if layout else None) if spec.classifiers else ()
    plans = [*thin, *_plan_siblings(spec, jars, pom, new)]
    if own_pom := pom_for(new, pom, renamed):
        plans.append(Plan.copy(f"{new.stem}.pom", own_pom, "pom", new.coordinates("")))
    if jars.testing or placed.test_libraries:
        plans.append(_plan_test_jar(spec, jars, placed.test_libraries, layout, fat.name))
    if symbols and not spec.keep_symbols:
        tree = Tree(name=f"{fat.tree.stem}-symbols.zip", container="zip", entries=symbols)
        plans.append(Plan(tree=tree, kind="symbols"))
    return [fat, *(replace(plan, belongs_to=fat.name) for plan in plans)]


def _place(spec: JarSpec, jars: JarInputs, layout: Layout | None, version: Callable[[], str]) -> Placement:
    places = Places(layout.jar, package_folder(spec.package), version) if layout and layout.jar else None
    placed = Placement(layout, places)
    placed.add_jar(own_entries([unsigned(jar, spec.drop_signature) for jar in jars.parts], jars.base))
    for drop in jars.drops:
        placed.add_drop(drop)
    return placed


def _new_identity(spec: JarSpec, old: Identity, inputs: PlanInputs) -> Identity:
    for typed in filter(None, [spec.name, spec.variant, spec.group]):
        if not _MAVEN_NAME.fullmatch(typed):
            raise UsageError(f"`{typed}` cannot be part of a Maven name", hint="use ASCII letters, digits and _ . -")
    if spec.group and old.group not in ("", spec.group):
        raise PkgError(f"the POM's group is {old.group}, not {spec.group}", hint="leave out --group")
    name = spec.name or old.name or (inputs.file or "").rpartition(".")[0]
    if not name:
        raise UsageError("the JAR needs a name", hint="pass --base or --name, or name the one file with -o fat.jar")
    needs_version = spec.restamp or not (old.name or inputs.file)
    version = inputs.version() if needs_version else old.version
    classifier = "" if spec.classifiers else old.classifier
    return Identity("-".join(filter(None, [name, spec.variant])), version, spec.group or old.group, classifier)


def _plan_siblings(spec: JarSpec, jars: JarInputs, pom: Blob | None, new: Identity) -> Iterator[Plan]:
    """Sources and javadoc go along byte for byte, unless they must be restamped or several joined."""
    for kind in _SIBLINGS:
        sibling_jars = jars.siblings.get(kind, [])
        name, coordinates = new.file_name(kind), new.coordinates(kind)
        if len(sibling_jars) == 1 and sibling_jars[0].file and not spec.restamp:
            yield Plan.copy(name, sibling_jars[0].file, kind, coordinates)
        elif sibling_jars:
            # Each build machine gives sources its own line ends, and javadoc its own dates.
            entries, notes = first_prevails(_join(spec, sibling_jars))
            restamped = renamed_entries(entries, pom, new, restamp=True) if spec.restamp else entries
            tree = Tree(name=name, container="zip", format=JAR, entries=tuple(restamped))
            yield Plan(tree=tree, kind=kind, coordinates=coordinates, findings=tuple(notes))


def _plan_test_jar(
    spec: JarSpec, jars: JarInputs, libraries: Sequence[Claimed], layout: Layout | None, tested: str
) -> Plan:
    chosen, notes = chosen_test_libraries(libraries, layout.test_platforms if layout else ())
    stem = test_jar_name(layout).removesuffix(JAR.suffix)
    name = "-".join(filter(None, [stem, spec.variant])) + JAR.suffix
    return Plan(
        tree=Tree(name=name, container="zip", format=JAR, entries=distinct([*_join(spec, jars.testing), *chosen])),
        kind=TESTS,
        platforms=platforms_of(chosen),
        published=False,
        findings=tuple(notes),
        spare_name=f"{stem}-{tested}",
    )


def _join(spec: JarSpec, sibling_jars: Iterable[Tree]) -> list[Entry]:
    entries = (entry for jar in sibling_jars for entry in unsigned(jar, spec.drop_signature).entries)
    return joined(entries, led=True, settled=True)[0]


def _require_places(jars: JarInputs, layout: Layout | None) -> None:
    if layout and not layout.jar:
        raise UsageError(f"the layout {layout.name} says nothing about JARs", hint="`pkg layouts` shows which do")
    if not layout and not jars.parts:
        hint = "for loose libraries, say where their loader looks with --layout; `pkg layouts` lists them"
        raise UsageError("there is no JAR among the inputs, and no layout that their paths show", hint=hint)
