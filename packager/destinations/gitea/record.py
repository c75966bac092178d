"""The record of which attachments `pkg` published: an HTML comment that comes before the marker and the notes.

It is not part of the marker, because a release that somebody else made gets no marker, but needs a record too.
"""

import re
from collections.abc import Collection

from packager.destinations.gitea.api import Attachment

_COMMENT = re.compile(r"\s*<!-- pkg-attachments((?: [0-9a-f]+)*) -->(?:\r?\n){0,2}")


def record_key(attachment: Attachment) -> str:
    """The start of its UUID. A file that somebody uploads in its place gets another."""
    return attachment.uuid[:8]


def split_record(body: str | None) -> tuple[frozenset[str], str]:
    """The keys that a release's body records, and the rest of the body."""
    match = _COMMENT.match(body := body or "")
    return (frozenset(match[1].split()), body[match.end() :]) if match else (frozenset(), body)


def with_record(keys: Collection[str], rest: str) -> str:
    return f"<!-- {' '.join(['pkg-attachments', *sorted(keys)])} -->\n\n{rest}".rstrip()
