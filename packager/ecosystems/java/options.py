"""The options of `pkg merge-jars`."""

from dataclasses import dataclass

from packager.core.options import option
from packager.model.output_spec import OutputSpec


@dataclass(frozen=True, kw_only=True)
class JarSpec(OutputSpec):
    """A fat JAR, from per-platform drops, JARs or loose libraries."""

    kind = "jar"

    base: str | None = option(
        "The JAR whose name and manifest prevail.", metavar="JAR", default_text="the one with classes", is_path=True
    )
    name: str | None = option("The Maven artifact's name.", default_text="the base's")
    variant: str | None = option("A word to add to that name.", metavar="V")
    group: str | None = option("The Maven group, for a POM where the inputs bring none.", metavar="ID")
    package: str | None = option("The Java package, for layouts that put loose libraries under one.", metavar="NAME")
    restamp: bool = option("Put the stamp's Maven version in every name, POM and manifest.", False)
    keep_symbols: bool = option("Leave .pdb and .dSYM files in the JAR.", False)
    drop_signature: bool = option("Remove the signature of a signed input JAR.", False)
    classifiers: bool = option("Make a JAR for each platform too.", False)
