"""`bad-metadata` for a wheel: its name, METADATA, WHEEL and RECORD must tell one story."""

import base64
import csv
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from packager.core.file_names import folder_of
from packager.core.finding import Finding
from packager.core.text import listed
from packager.ecosystems.python.platform_tag import SKIPPED_MACOS, promise_of, tags_in
from packager.linking.package_view import PackageView
from packager.model.tree import Entry

if TYPE_CHECKING:
    from packaging.tags import Tag
    from packaging.version import Version

_CURE = "`pkg wheel` writes it anew"
_BUILT_FOR = re.compile(r"\.(?:cpython-|cp)(3\d+)[a-z]*-[\w-]+\.(?:so|pyd)$")


def bad_wheel(view: PackageView) -> Iterator[Finding]:
    if view.tree.kind != "wheel":
        return
    from packaging.utils import parse_wheel_filename

    name = view.tree.name
    try:
        distribution, version, _, tags = parse_wheel_filename(name)
    except ValueError as error:
        yield _error(name, f"pip refuses this name ({error}); name it DISTRIBUTION-VERSION-PYTHON-ABI-PLATFORM.whl")
        return
    folders = {
        folder for entry in view.descriptions if re.fullmatch(r"[^/]+\.dist-info", folder := folder_of(entry.path))
    }
    if len(folders) != 1:
        yield _error(name, f"pip needs one .dist-info folder, but it has {listed(sorted(folders)) or 'none'}")
        return
    paths = [f"{min(folders)}/{file}" for file in ("METADATA", "WHEEL", "RECORD")]
    if absent := [path for path in paths if path not in view.files]:
        yield from (_error(path, "is missing, so installers refuse the wheel; build it again") for path in absent)
        return
    metadata, wheel, record = (view.files[path] for path in paths)
    yield from _identity(view, metadata, distribution, version)
    yield from _tags(view, wheel, tags)
    yield from _interpreters(view, tags)
    yield from _record(view, record)


def _identity(view: PackageView, metadata: Entry, distribution: str, version: "Version") -> Iterator[Finding]:
    from packaging.utils import canonicalize_name, canonicalize_version

    name, stated = (next(iter(_header(view, metadata, field)), "") for field in ("Name", "Version"))
    if (canonicalize_name(name), canonicalize_version(stated)) != (distribution, canonicalize_version(version)):
        message = f"says `{name} {stated}`, but the file is named for {distribution} {version}, so pip refuses it"
        yield _error(metadata.path, f"{message}; {_CURE}")
    elif not canonicalize_name(folder_of(metadata.path)).startswith(distribution):
        yield _error(folder_of(metadata.path), f"is not named after {distribution}, so pip refuses the wheel; {_CURE}")


def _tags(view: PackageView, wheel: Entry, tags: frozenset["Tag"]) -> Iterator[Finding]:
    from packaging.tags import parse_tag

    lines = [line for line in _header(view, wheel, "Tag") if re.fullmatch(r"\w[\w.]*(?:-\w[\w.]*){2}", line)]
    stated = {str(tag) for line in lines for tag in parse_tag(line)}
    if stated != (named := set(map(str, tags))):
        message = (
            f"has the tags {listed(sorted(stated)) or '(none)'}, but the file's name has {listed(sorted(named))}: "
            f"it was renamed, not retagged, and tools that read this file misjudge it; {_CURE}"
        )
        yield _error(wheel.path, message)
    if not _header(view, wheel, "Wheel-Version"):
        yield _error(wheel.path, f"has no Wheel-Version, so pip refuses the wheel; {_CURE}")
    floors = [promise_of(tag).macos for tag in tags_in(view.tree.name)]
    if all(floor and floor[0] >= 11 and floor[1] for floor in floors):
        yield _error(view.tree.name, f"no installer picks a tag for macOS 11 or later unless its minor is 0; {_CURE}")
    elif skipped := [floor[0] for floor in floors if floor and floor[0] in SKIPPED_MACOS]:
        message = f"is tagged for macOS {skipped[0]}, which never existed, so PyPI refuses it; {_CURE}"
        yield Finding.warning("bad-metadata", view.tree.name, message)


def _interpreters(view: PackageView, tags: frozenset["Tag"]) -> Iterator[Finding]:
    """Python imports only the extension modules that are named for its own version."""
    built = {match[1]: entry.path for entry in view.code if (match := _BUILT_FOR.search(entry.path))}
    tagged = {tag.interpreter.removeprefix("cp") for tag in tags if tag.abi.startswith("cp")}
    if built and tagged and tagged.isdisjoint(built):
        version, path = min(built.items())
        message = f"is for cp{version}, but the wheel is tagged cp{min(tagged)}, which cannot import it; build it again"
        yield _error(path, message)


def _record(view: PackageView, record: Entry) -> Iterator[Finding]:
    try:
        rows = {row[0]: row[1:] for row in csv.reader(view.text_of(record).split("\n")) if row}
    except csv.Error as error:
        yield _error(record.path, f"is not CSV ({error}); {_CURE}")
        return
    rows = {path.replace("\\", "/"): rest for path, rest in rows.items() if not path.endswith("/")}
    exempt = {record.path, f"{record.path}.jws", f"{record.path}.p7s"}
    files = {path: entry for path, entry in view.files.items() if path not in exempt}
    faults = {
        "does not list": [path for path in files if path not in rows],
        "has a wrong digest or size for": [p for p in files if p in rows and not _describes(rows[p], files[p])],
        "lists the absent": [path for path in rows if path not in files and path not in exempt],
    }
    for fault, paths in faults.items():
        if paths:
            yield _error(record.path, f"{fault} {listed(paths)}, so `wheel unpack` or PyPI refuse the wheel; {_CURE}")


def _describes(row: list[str], entry: Entry) -> bool:
    """A digest other than SHA-256 is taken on trust."""
    digest, size, *_ = [*row, "", ""]
    algorithm, _, value = digest.partition("=")
    own = base64.urlsafe_b64encode(bytes.fromhex(entry.blob.sha256)).decode().rstrip("=")
    return bool(value) and (algorithm != "sha256" or value.rstrip("=") == own) and size in ("", str(entry.blob.size))


def _header(view: PackageView, entry: Entry, field: str) -> list[str]:
    headers = view.text_of(entry).partition("\n\n")[0]
    return [value.strip() for value in re.findall(rf"(?im)^{field}:(.*)", headers)]


def _error(path: str, message: str) -> Finding:
    return Finding.error("bad-metadata", path, message)
