"""Find the package that each file of an output folder belongs to, as a POM belongs to its JAR."""

from collections.abc import Sequence

from packager.core.sidecars import SBOM_SUFFIX
from packager.model.manifest import Artifact


def packages_of(artifacts: Sequence[Artifact]) -> dict[str, str]:
    """Map each file's name to its package's name. A package, or a file that belongs to none, maps to itself."""
    unrecorded = [each for each in artifacts if each.made_by is None]
    packages = {each.name: each.belongs_to or each.name for each in artifacts}
    packages |= {each.name: package.name for each in unrecorded if (package := _infer_package(each, unrecorded))}
    sboms = (each.name for each in unrecorded if each.kind == "sbom")
    return packages | {name: packages.get(name.removesuffix(SBOM_SUFFIX), name) for name in sboms}


def _infer_package(artifact: Artifact, others: Sequence[Artifact]) -> Artifact | None:
    """Infer a file's package from names and coordinates, because `pkg` 0.1.0 did not record it. None if in doubt.

    This covers the kinds that 0.1.0 wrote, and needs no change for a new format.
    """
    own = artifact.coordinates
    jars = [each for each in others if each.kind == "jar" and not (each.coordinates and each.coordinates.classifier)]
    match artifact.kind:
        case "jar" | "sources" | "javadoc" | "pom" if own:
            found = [each for each in jars if each.name == f"{own.name}-{own.version}.jar"]
        case "symbols":
            found = [each for each in jars if each.name == artifact.name.removesuffix("-symbols.zip") + ".jar"]
        case "testing":
            found = _jars_tested_by(artifact, jars, [each for each in others if each.kind == "testing"])
        case "nupkg" if len(artifact.platforms) == 1:
            meta_package = artifact.name.replace(f".{artifact.platforms[0]}.", ".")
            found = [each for each in others if each.name == meta_package and not each.platforms]
        case _:
            found = []
    return found[0] if len(found) == 1 else None


def _jars_tested_by(tests: Artifact, jars: Sequence[Artifact], all_tests: Sequence[Artifact]) -> list[Artifact]:
    """`testing-cu12.jar` is for the JAR whose name ends in `-cu12`, and `testing.jar` for one without a variant."""

    def tests_for(jar: Artifact) -> str:
        name = jar.coordinates.name if jar.coordinates else jar.name.removesuffix(".jar")
        fitting = (each.name for each in all_tests if f"{name}.jar".endswith(each.name.removeprefix("testing")))
        return max(fitting, key=len, default="")

    return [jar for jar in jars if tests_for(jar) == tests.name]
