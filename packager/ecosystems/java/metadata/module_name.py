"""The name that Java gives a JAR on the module path, as `java.lang.module.ModuleFinder.of` specifies it."""

import re
import unicodedata
from collections.abc import Iterable

from packager.core.regex import Regex
from packager.ecosystems.java.metadata.manifest import JarManifest

ATTRIBUTE = "Automatic-Module-Name"
_VERSIONED_DESCRIPTOR = Regex(r"META-INF/versions/\d+/module-info\.class")
_VERSION = Regex(r"-[0-9]+(?:\.|$)")
_RESERVED = Regex(
    "_|abstract|assert|boolean|break|byte|case|catch|char|class|const|continue|default|do|double|else|enum|extends|"
    "false|final|finally|float|for|goto|if|implements|import|instanceof|int|interface|long|native|new|null|package|"
    "private|protected|public|return|short|static|strictfp|super|switch|synchronized|this|throw|throws|transient|true|"
    "try|void|volatile|while"
)
# The Unicode categories of `Character.isJavaIdentifierStart` and `isJavaIdentifierPart`.
_IDENTIFIER_START = {"Lu", "Ll", "Lt", "Lm", "Lo", "Nl", "Sc", "Pc"}
_IDENTIFIER_PART = {*_IDENTIFIER_START, "Nd", "Mc", "Mn", "Cf"}


def automatic_name(file: str, manifest: JarManifest, paths: Iterable[str]) -> str | None:
    """The name from the manifest, or else from the file's name. None if a `module-info.class` names the module."""
    is_multi_release = manifest.main.get("Multi-Release", "").lower() == "true"
    if any(
        path == "module-info.class" or (is_multi_release and _VERSIONED_DESCRIPTOR.fullmatch(path)) for path in paths
    ):
        return None
    return manifest.main.get(ATTRIBUTE, ".".join(_words(file[: -len(".jar")])))


def invalid_part(name: str) -> str | None:
    """The first part of a module's name that is no Java identifier. It is empty where two dots meet."""
    return next((part for part in name.split(".") if not _is_identifier(part)), None)


def valid_name(text: str) -> str:
    """A module name for an artifact, with underscores where the Java specification suggests them for packages.

    `engine-native` gives `engine.native_`, and `engine-3d` gives `engine._3d`.
    """
    words = (f"_{word}" if word[0].isdigit() else word for word in _words(text))
    return ".".join(f"{word}_" if _RESERVED.fullmatch(word) else word for word in words) or "natives"


def _words(stem: str) -> list[str]:
    return re.findall("[A-Za-z0-9]+", _VERSION.compiled.split(stem, maxsplit=1)[0])


def _is_identifier(word: str) -> bool:
    categories = list(map(unicodedata.category, word))
    is_well_formed = bool(word) and categories[0] in _IDENTIFIER_START and _IDENTIFIER_PART.issuperset(categories)
    return is_well_formed and not _RESERVED.fullmatch(word)
