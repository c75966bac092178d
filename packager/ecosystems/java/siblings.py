"""Plan the sources and javadoc JARs that go beside a JAR or an AAR."""

from collections.abc import Iterable, Iterator

from packager.ecosystems.java.format import JAR
from packager.ecosystems.java.identity import Identity, rewrite_identity
from packager.ecosystems.java.inputs import JarInputs
from packager.ecosystems.java.joining import keep_first_copies, merge_entries, remove_signature
from packager.model.blob import Blob
from packager.model.entry import Entry
from packager.model.plan import Plan
from packager.model.tree import Tree

_SIBLINGS = ("sources", "javadoc")


def plan_siblings(
    jar_inputs: JarInputs, pom: Blob | None, identity: Identity, *, restamp: bool, drop_signature: bool
) -> Iterator[Plan]:
    """Each is copied unchanged, unless it is restamped or merged from several."""
    for kind in _SIBLINGS:
        sibling_jars = jar_inputs.siblings.get(kind, [])
        name, coordinates = identity.file_name(kind), identity.coordinates(kind)
        if len(sibling_jars) == 1 and sibling_jars[0].file and not restamp:
            yield Plan.copy(name, sibling_jars[0].file, kind, coordinates)
        elif sibling_jars:
            # Copies differ harmlessly between build machines: in line endings for sources, and in dates for javadoc.
            entries, notes = keep_first_copies(merge_jars(sibling_jars, drop_signature))
            restamped = rewrite_identity(entries, pom, identity, restamp=True) if restamp else entries
            tree = Tree(name=name, container="zip", format=JAR, entries=tuple(restamped))
            yield Plan(tree=tree, kind=kind, coordinates=coordinates, findings=tuple(notes))


def merge_jars(jars: Iterable[Tree], drop_signature: bool) -> list[Entry]:
    entries = (entry for jar in jars for entry in remove_signature(jar, drop_signature).entries)
    return merge_entries(entries, has_base=True, base_is_explicit=True)[0]
