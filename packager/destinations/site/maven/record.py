"""The record of the files that `pkg` has put into `maven/`, or has begun to. It replaces and deletes no others."""

from collections.abc import Set

from packager.destinations.site.paths import MAVEN_RECORD
from packager.destinations.site.store import FileStore

OwnFiles = Set[tuple[str, str]]
"""Pairs of a path and a SHA-256. A path has several while its file is being replaced."""


def read_record(store: FileStore) -> OwnFiles:
    return _decode(store.read(MAVEN_RECORD))


def change_record(store: FileStore, *, add: OwnFiles, remove: OwnFiles = frozenset()) -> None:
    """Keeps whatever other jobs have added meanwhile."""

    def changed(content: bytes | None) -> bytes | None:
        files = sorted((_decode(content) - remove) | add)
        return "".join(f"{sha256}  {path}\n" for path, sha256 in files).encode() or None

    store.update(MAVEN_RECORD, changed)


def _decode(content: bytes | None) -> OwnFiles:
    lines = (line.split() for line in (content or b"").decode("utf-8-sig", errors="replace").splitlines())
    return {(words[1], words[0]) for words in lines if len(words) == 2}
