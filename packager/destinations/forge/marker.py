"""The marker: an HTML comment with JSON at the start of a release's notes, in which `pkg` keeps its own data.

A forge has no other place for custom data about a release.
"""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from packager.publish.destination import Contents, Release, StoredFile
from packager.publish.release_store import parse_stamp
from packager.publish.stored_notes import NotesRecord

LONGEST_BODY = 125_000
_COMMENT = re.compile(r"\s*<!-- pkg (\{.*?\}) -->")


class Marker(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    stamp: str
    commit: str | None = None
    rolling: bool = False
    incoming: str | None = None
    """The stamp of a build that has started to replace the one in this rolling release."""
    files: str = ""
    """A digest of the names and digests of the files that `pkg` had published when it wrote the notes."""
    wording: str = ""
    """A digest of the title and notes as `pkg` wrote them, before any manual edit."""
    platforms: dict[str, tuple[str, ...]] = {}
    """Each file's platforms. The key is a digest of its name, to save space."""
    large: tuple[StoredFile, ...] = ()
    typed: bool = False
    """Whether `pkg`'s `SHA256SUMS` has its digest in its media type. If so, one that lacks it is somebody else's."""
    notes: NotesRecord | None = None

    def platforms_of(self, name: str) -> tuple[str, ...]:
        return self.platforms.get(_short_digest(name), ())

    def is_unedited(self, title: str, notes: str) -> bool:
        return self.wording == _wording_digest(title, notes)

    def prepend_to(self, notes: str) -> str:
        """A release's body: this marker, then the notes. If that is too long, optional fields are dropped."""
        fields = msgspec.json.encode(self).decode().replace(">", "\\u003e")  # A name must not end the comment.
        body = f"<!-- pkg {fields} -->\n\n{notes}".rstrip()
        if len(body) > LONGEST_BODY and (self.platforms or self.large):
            return msgspec.structs.replace(self, platforms={}, large=self.large if self.platforms else ()).prepend_to(
                notes
            )
        if len(body) > LONGEST_BODY and self.notes:
            return msgspec.structs.replace(self, notes=None).prepend_to(notes)
        return body


def make_marker(release: Release, contents: Contents, *, typed: bool = False) -> Marker:
    return Marker(
        stamp=release.stamp.token,
        commit=release.commit,
        rolling=release.rolling,
        files=files_digest((file.name, file.sha256) for file in contents.files),
        wording=_wording_digest(release.title, contents.notes),
        platforms={_short_digest(file.name): file.platforms for file in contents.files if file.platforms},
        large=tuple(contents.large),
        typed=typed,
        notes=contents.notes_record,
    )


def files_digest(files: Iterable[tuple[str, str | None]]) -> str:
    """The value of `Marker.files` for pairs of name and digest, which must be sorted by name."""
    return _short_digest("".join(f"{sha256}{name}" for name, sha256 in files))


def read_marker(body: str | None) -> Marker | None:
    """None for a release that `pkg` did not make."""
    with suppress(msgspec.DecodeError):
        if match := _COMMENT.match(body or ""):
            marker = msgspec.json.decode(match[1], type=Marker)
            return marker if parse_stamp(marker.stamp) else None
    return None


def with_incoming(body: str | None, release: Release) -> str | None:
    """A rolling release's body with `release` recorded as the incoming build. None if it need not change."""
    marker, token = read_marker(body), release.stamp.token
    if not (release.rolling and marker and marker.rolling) or token == (marker.incoming or marker.stamp):
        return None
    return msgspec.structs.replace(marker, incoming=token).prepend_to(without_marker(body))


def without_marker(body: str | None) -> str:
    """The notes that people see. A forge's editor saves them with CRLF."""
    text = (body or "").replace("\r\n", "\n")
    return text[comment.end() if (comment := _COMMENT.match(text)) else 0 :].strip()


def _wording_digest(title: str, notes: str) -> str:
    return _short_digest(f"{title}\n{notes}")


def _short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
