"""What Maven Central requires of each component that is published there."""

from collections.abc import Iterator, Mapping

from packager.core.errors import PkgError
from packager.core.limits import METADATA_SIZE
from packager.destinations.maven_files import POM, Component, Role, main_role
from packager.ecosystems.java.metadata.pom import Pom
from packager.publish.asset import Asset

_REQUIRED_POM_ELEMENTS = ("name", "description", "url", "licenses/license", "developers/developer", "scm/url")


def central_problems(component: Component, assets: Mapping[Role, Asset]) -> Iterator[str]:
    if component.is_snapshot:
        yield f"{component} is a snapshot, and a bundle is for releases: send it with --to maven:URL"
    for role, asset in assets.items():
        if asset.kind != "signature" and role.signature not in assets:
            yield f"{asset.name} has no OpenPGP signature: run `pkg sign` first"
    if POM not in assets:
        yield f"{component} has no POM"
        return
    with assets[POM].open() as body:
        content = body.read(METADATA_SIZE).strip()
    try:
        pom = Pom(content, assets[POM].name)
    except PkgError as error:
        yield ": ".join([error.message, *error.details])
        return
    # The elements may be inherited from a parent POM, which is not available here.
    if not pom.has("parent") and (lacking := [f"<{path}>" for path in _REQUIRED_POM_ELEMENTS if not pom.has(path)]):
        yield f"{assets[POM].name} lacks {', '.join(lacking)}"
    if (packaging := pom.text("packaging")) != "pom":
        for role in (main_role(packaging), Role("sources", "jar"), Role("javadoc", "jar")):
            if role not in assets:
                yield f"{component} has no {role.classifier or 'main'} {role.extension.upper()}"
