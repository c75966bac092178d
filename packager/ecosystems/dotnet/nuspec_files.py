"""Find the files on disk that the user's nuspec lists, and their paths in the package, as `nuget pack` does."""

import logging
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from packager.core.errors import PkgError
from packager.core.file_names import file_name, is_litter, package_path
from packager.ecosystems.dotnet.nuspec_builder import NuspecBuilder
from packager.ecosystems.dotnet.tokens import fill_tokens, names_version

log = logging.getLogger(__name__)

_NEVER_PACKED = re.compile(r"(?:^|/)\.[^/]*$|\.(?:nupkg|nuspec)$", re.IGNORECASE)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*.*": "[^/]*", "*": "[^/]*", "?": "[^/]"}


def listed_files(nuspec: NuspecBuilder, path: Path, values: Mapping[str, str]) -> Iterator[tuple[Path, str]]:
    """Each file with its path in the package.

    Without `<files>`, NuGet packs the nuspec's whole folder. That is often a checkout, so here it means only the
    licence, the icon and the readme that the metadata names.
    """

    def filled(text: str) -> str:
        if names_version(text) or "$commit$" in text.lower():
            hint = "use a wildcard in its place, or a token of your own with --property"
            raise PkgError(f"{path} has the build's version or commit in a file's path: `{text}`", hint=hint)
        return fill_tokens(text, values, str(path)).replace("\\", "/")

    if nuspec.files is None:
        named = (package_path(filled(name), f"in {path}, the path") for name in nuspec.documents.values())
        yield from ((path.parent / name, name) for name in named if (path.parent / name).is_file())
    for element in nuspec.files or ():
        sources, target, excluded = (filled(element.get(name, "")) for name in ("src", "target", "exclude"))
        if not _split(sources):
            raise PkgError(
                f"{path} has a <file> without a src", hint='write it like <file src="a.txt" target="docs" />'
            )
        unwanted = [_pattern(_absolute(path.parent / each)) for each in _split(excluded)]
        for source in _split(sources):
            for file, place in _find(source, target.strip(), path):
                if not any(each.fullmatch(_absolute(file)) for each in unwanted):
                    yield file, package_path(place, f"in {path}, the target")


def _find(source: str, target: str, nuspec: Path) -> list[tuple[Path, str]]:
    if (file := nuspec.parent / source).is_dir():
        source += "/**"
    if not (wildcard := re.search(r"[^/]*[*?].*", source)):
        if not file.is_file():
            raise PkgError(
                f"{nuspec} lists {source}, which is not there", hint=f"paths are relative to {nuspec.parent}"
            )
        # A target is the file's new name if it has the same extension, and otherwise a folder.
        is_renamed = file_name(target) not in ("", ".") and _extension(target) == _extension(source)
        return [(file, target if is_renamed else f"{target}/{file.name}")]
    top, pattern = nuspec.parent / source[: wildcard.start()], _pattern(wildcard[0])
    is_recursive = "**" in wildcard[0]
    candidates = top.rglob("*") if is_recursive else top.glob(re.sub(r"[^/]+", "*", wildcard[0]))
    below = {each.relative_to(top).as_posix(): each for each in candidates if each.is_file()}
    found = sorted(name for name in below if pattern.fullmatch(name) and not _is_left_out(name))
    if not found:
        log.warning("%s lists %s, which matches no file", nuspec, source)
    return [(below[name], f"{target}/{name if is_recursive else file_name(name)}") for name in found]


def _is_left_out(path: str) -> bool:
    return bool(_NEVER_PACKED.search(path)) or is_litter(path)


def _split(patterns: str) -> list[str]:
    return [each.strip() for each in patterns.split(";") if each.strip()]


def _extension(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _absolute(path: Path) -> str:
    return os.path.abspath(path).replace("\\", "/")  # noqa: PTH100 - Path.resolve would follow links.


def _pattern(glob: str) -> re.Pattern[str]:
    parts = re.findall(r"\*\*/|\*\*|\*\.\*$|.", glob, re.DOTALL)
    return re.compile("".join(_WILDCARDS.get(part) or re.escape(part) for part in parts), re.IGNORECASE | re.DOTALL)
