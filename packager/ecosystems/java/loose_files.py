"""Recognise JARs and POMs among loose files. A JAR has the coordinates of the POM that it is named after."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from packager.core.limits import METADATA_SIZE
from packager.ecosystems.java.metadata.pom import Pom
from packager.model.manifest import Coordinates
from packager.publish.asset import Asset

_KINDS = {"-sources.jar": "sources", "-javadoc.jar": "javadoc", ".jar": "jar"}


def identify(files: Sequence[Asset]) -> Iterator[Asset]:
    poms = read_poms(files)
    yield from (replace(file, kind="pom", coordinates=coordinates) for file, coordinates in poms.items())
    for file in files:
        if kind := next((kind for ending, kind in _KINDS.items() if file.name.lower().endswith(ending)), None):
            yield replace(file, kind=kind, coordinates=coordinates_by_name(file.name[: -len(".jar")], poms.values()))


def read_poms(files: Sequence[Asset]) -> dict[Asset, Coordinates]:
    return {file: _read_pom(file) for file in files if file.name.lower().endswith(".pom")}


def _read_pom(file: Asset) -> Coordinates:
    with file.open() as body:
        return Pom(body.read(METADATA_SIZE), str(file.source)).coordinates()


def coordinates_by_name(stem: str, poms: Iterable[Coordinates]) -> Coordinates | None:
    for pom in sorted(poms, key=lambda pom: -len(pom.name + pom.version)):
        if f"{stem}-".startswith(prefix := f"{pom.name}-{pom.version}-"):
            return Coordinates(pom.name, pom.version, pom.group, stem[len(prefix) :] or None)
    return None
