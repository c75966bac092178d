"""Which package each file of an output folder accompanies."""

from collections.abc import Sequence

from packager.core.sidecars import SBOM_SUFFIX
from packager.model.manifest import Artifact


def packages_of(artifacts: Sequence[Artifact]) -> dict[str, str]:
    """For each file's name, the name of its package: its own, if it is a package or accompanies none."""
    unrecorded = [each for each in artifacts if each.made_by is None]
    packages = {each.name: each.belongs_to or each.name for each in artifacts}
    packages |= {each.name: package.name for each in unrecorded if (package := _inferred(each, unrecorded))}
    sboms = (each.name for each in unrecorded if each.kind == "sbom")
    return packages | {name: packages.get(name.removesuffix(SBOM_SUFFIX), name) for name in sboms}


def _inferred(artifact: Artifact, others: Sequence[Artifact]) -> Artifact | None:
    """Infer it from names and coordinates for the files of `pkg` 0.1.0, which did not record it. None if in doubt.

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
            found = _tested_by(artifact, jars, [each for each in others if each.kind == "testing"])
        case "nupkg" if len(artifact.platforms) == 1:
            meta_package = artifact.name.replace(f".{artifact.platforms[0]}.", ".")
            found = [each for each in others if each.name == meta_package and not each.platforms]
        case _:
            found = []
    return found[0] if len(found) == 1 else None


def _tested_by(tests: Artifact, jars: Sequence[Artifact], all_tests: Sequence[Artifact]) -> list[Artifact]:
    """`testing-cu12.jar` is for the JAR whose name ends in `-cu12`, and `testing.jar` for one without a variant."""

    def tests_for(jar: Artifact) -> str:
        name = jar.coordinates.name if jar.coordinates else jar.name.removesuffix(".jar")
        fitting = (each.name for each in all_tests if f"{name}.jar".endswith(each.name.removeprefix("testing")))
        return max(fitting, key=len, default="")

    return [jar for jar in jars if tests_for(jar) == tests.name]
