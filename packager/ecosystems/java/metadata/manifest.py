"""`META-INF/MANIFEST.MF`, read leniently and written as the JAR specification asks."""

import re
from collections.abc import Iterable, Iterator, MutableMapping
from typing import Self

import msgspec

from packager.core.errors import PkgError
from packager.core.regex import Regex
from packager.core.text import decode
from packager.model.blob import Blob

MANIFEST_PATH = "META-INF/MANIFEST.MF"
_SIGNATURE_FILE = Regex(r"META-INF/(?:[^/]+\.(?:SF|RSA|DSA|EC)|SIG-[^/]+)", re.IGNORECASE)
_ATTRIBUTE = Regex(r"([A-Za-z0-9][A-Za-z0-9_-]{0,69}): ?([^\0]*)")
_CONTINUATION = Regex(rb"(?:\r\n|\n|\r) ")
_LINE_BYTES = 72


class Attributes(MutableMapping[str, str]):
    """Names keep their spelling and their order, and match in any letter case."""

    def __init__(self, items: Iterable[tuple[str, str]] = ()) -> None:
        self._items: dict[str, tuple[str, str]] = {}
        self.update(items)

    def __getitem__(self, name: str) -> str:
        return self._items[name.lower()][1]

    def __setitem__(self, name: str, value: str) -> None:
        self._items[name.lower()] = (self._items.get(name.lower(), (name,))[0], value)

    def __delitem__(self, name: str) -> None:
        del self._items[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self._items.values())

    def __len__(self) -> int:
        return len(self._items)


class JarManifest(msgspec.Struct, frozen=True):
    main: Attributes = msgspec.field(default_factory=Attributes)
    sections: dict[str, Attributes] = {}
    """The per-entry sections, by the entry's path."""

    @classmethod
    def parse(cls, blob: Blob) -> Self:
        # Lines are joined as bytes, because old tools fold them in the middle of a character.
        text = decode(_CONTINUATION.sub(b"", blob.content), blob.origin)
        manifest = cls()
        section = manifest.main
        after_gap = False
        for line in text.split("\n"):
            if not line.strip():
                after_gap = True
                continue
            if not (attribute := _ATTRIBUTE.fullmatch(line)):
                raise PkgError(f"{blob.origin} has a line that is not `Name: value`", details=[line[:200]])
            if after_gap and attribute[1].lower() == "name":
                section = manifest.sections.setdefault(attribute[2], Attributes())
            else:
                section[attribute[1]] = attribute[2]
            after_gap = False
        return manifest

    def encode(self) -> bytes:
        main = Attributes([("Manifest-Version", "1.0"), *self.main.items()])
        sections = [[("Name", name), *each.items()] for name, each in self.sections.items() if each]
        return b"".join(map(_encode_section, [main.items(), *sections]))


def read_as_java_does(content: bytes) -> JarManifest:
    """Parse a manifest, tolerating invalid UTF-8 (in an author's name, say) as Java does."""
    return JarManifest.parse(Blob.of(_CONTINUATION.sub(b"", content).decode(errors="replace").encode(), "it"))


def is_signature_file(path: str) -> bool:
    return _SIGNATURE_FILE.fullmatch(path) is not None


def _encode_section(attributes: Iterable[tuple[str, str]]) -> bytes:
    return b"".join(_fold_line(f"{name}: {value}".encode()) for name, value in attributes) + b"\r\n"


def _fold_line(line: bytes) -> bytes:
    parts: list[bytes] = []
    start = 0
    while len(line) - start > (room := _LINE_BYTES - bool(parts)):
        end = start + room
        while line[end] & 0xC0 == 0x80:  # Do not split a character.
            end -= 1
        parts.append(line[start:end])
        start = end
    return b"\r\n ".join([*parts, line[start:]]) + b"\r\n"
