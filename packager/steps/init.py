"""Write a first `pkg.toml` from what the inputs hold."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from packager.containers.scan import Scanner
from packager.core import git
from packager.core.errors import PkgError
from packager.core.file_names import file_name, library_name
from packager.core.staging import write_whole
from packager.ecosystems.archive.plan import ArchiveSpec
from packager.linking.outside import outside_dependencies, runtime_of
from packager.linking.package_view import PackageView
from packager.model.file_platforms import infer_os
from packager.model.layout import recognise
from packager.model.tree import Tree
from packager.steps.finished_packages import reading_findings
from packager.transforms.selection import select

log = logging.getLogger(__name__)


def init(inputs: Sequence[str], path: Path, *, force: bool = False) -> str:
    """Write the config, and give its text."""
    if path.exists() and not force:
        raise PkgError(f"{path} exists already", hint="pass --force to replace it, or --config to name another")
    with Scanner(skip=[Path("dist"), path]) as scanner:
        scanned = list(map(infer_os, scanner.scan(inputs, opens=("jar", "wheel"))))
    try:
        trees, _ = select(scanned, ArchiveSpec())
    except PkgError as error:
        error.hint = "`require` would lack the platforms in those files, so unpack them or leave them out of the inputs"
        raise
    for finding in reading_findings([PackageView(tree) for tree in trees], allow=()):
        if finding.severity != "note":
            log.warning("%s: %s: %s", finding.package, finding.path, finding.message)
    if not any(tree.binary_platforms for tree in trees):
        hint = "name the folders or archives that the build makes, as in `pkg init 'drops/*'`"
        raise PkgError("no native binary was found in the inputs", details=inputs, hint=hint)
    lacking = {name for tree in trees for names in outside_dependencies(tree).values() for name in names}
    lacking = {name for name in lacking if not runtime_of(name)}
    elsewhere = lacking & {file_name(entry.path) for tree in trees for entry in tree.entries}
    top = _top(inputs, trees, elsewhere)
    sections = [top, _stamp(), _expectations(trees, lacking - elsewhere), *_outputs(trees), _LATER_STAGES]
    text = "\n\n".join("\n".join(lines) for lines in sections) + "\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, text.encode())
    return text


_LATER_STAGES = [
    "# Sign with the OpenPGP key in PKG_SIGNING_KEY.",
    "# [sign]",
    "",
    "# Publish when everything is made; `pkg build --no-release` leaves that out.",
    "# [release]",
    '# to = ["github"]',
    "# prerelease = true",
]


def _top(inputs: Sequence[str], trees: Sequence[Tree], elsewhere: set[str]) -> Iterator[str]:
    yield "# `pkg build` makes the outputs below. Paths are relative to the folder that it runs in."
    yield "# `pkg schema` prints every key, for your editor."
    yield "format = 1"
    portable = _toml(each.replace("\\", "/") for each in inputs)
    yield f"inputs = {portable}"
    if elsewhere:
        yield f"# One input imports what only another has: {_toml(sorted(elsewhere))}."
        yield f"bundle-from = {portable}"
    if (layout := recognise(entry.path for tree in trees for entry in tree.entries)) and not layout.jar:
        yield f'layout = "{layout.name}"'


def _stamp() -> Iterator[str]:
    yield "[stamp]"
    if Path("VERSION_NUMBER").is_file():
        yield 'version-file = "VERSION_NUMBER"'
    elif git.head(Path()):
        yield '# The build is named by `git describe`, unless you give version = "1.2.3" or a version-file.'
    else:
        yield 'version = "0.0.0"  # There is no checkout here to describe. Give yours, or name one with `source`.'
    yield "# nightly = true"


def _expectations(trees: Sequence[Tree], unknown: set[str]) -> Iterator[str]:
    platforms = sorted({platform for tree in trees for platform in tree.binary_platforms})
    yield "[expect]"
    yield "# These are here today. A build that lacks one is refused."
    yield f"require = {_toml(map(str, platforms))}"
    if unknown:
        yield "# The binaries import these, which the inputs lack. If users do not bring them, use `bundle-from`."
        yield f"external = {_toml(sorted(unknown))}"


def _outputs(trees: Sequence[Tree]) -> Iterator[list[str]]:
    """Those that the inputs are evidently for, and the others as comments."""
    paths = [entry.path for tree in trees for entry in tree.entries]
    names = (named.name for path in paths if (named := library_name(path)))
    name = _toml_string(min(names, key=lambda name: (len(name), name), default="native"))
    kinds = {tree.kind for tree in trees}
    layout = recognise(paths)
    tables = {
        "jar": []
        if "jar" in kinds
        else [f"name = {name}", f'layout = "{layout.name if layout and layout.jar else "jna"}"'],
        "archive": ['format = "zip"  # or "tar.gz" or "tar.zst"'],
        "wheel": [] if "wheel" in kinds else [f"name = {name}"],
        "nuget": [f"name = {name}"],
    }
    evident = ["jar"] if "jar" in kinds else ["wheel"] if "wheel" in kinds else ["archive"]
    for kind in sorted(tables, key=lambda kind: kind not in evident):
        lines = ["[[output]]", f'kind = "{kind}"', *tables[kind]]
        yield lines if kind in evident else [f"# {line}" for line in lines]


def _toml(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(_toml_string, texts))}]"


def _toml_string(text: str) -> str:
    """A JSON string is a TOML string, but for one character."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
