"""Release notes: the files, and the commits since the last release.

File names and commit subjects are written as code, so that they cannot make links, mentions or HTML.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from packager.core.markdown import code, table
from packager.core.text import count, human_size
from packager.publish.asset import Asset
from packager.publish.destination import StoredFile
from packager.publish.parts import split_files

FULL_NOTES = "FULL_RELEASE_NOTES.md"
_CUT_SHORT = f"\n\n… The full text is in {code(FULL_NOTES)}."


@dataclass(frozen=True, slots=True, kw_only=True)
class Changes:
    since: str
    """The tag of the previous release."""
    commits: Sequence[tuple[str, str]]
    """The short hash and the subject of the most recent commits."""
    total: int
    """The number of commits, including those that are not listed."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Notes:
    text: str | None = None
    """The user's own notes, which replace the lists of files and changes."""
    changes: Changes | None = None

    def render(
        self, files: Sequence[StoredFile], large: Sequence[StoredFile], limit: int | None
    ) -> tuple[str, list[Asset]]:
        """Notes of at most `limit` characters and, if they had to be shortened, an asset with the full text."""
        # Users need this section to get a large file at all, so it goes first when the notes are shortened.
        lines = "\n".join([*(_link(file) for file in large if file.url), *_join_instructions(files, large)])
        large_section = lines and f"### Large files\n\n{lines}"
        main = self.text if self.text is not None else "\n\n".join(self._sections(files))
        whole = "\n\n".join(filter(None, [main, large_section]))
        if limit is None or _length(whole) <= limit:
            return whole, []
        kept = "\n\n".join(filter(None, [large_section, main]))
        kept = kept.encode("utf-16-le")[: 2 * (limit - len(_CUT_SHORT))].decode("utf-16-le", errors="ignore")
        shortened = (kept.rpartition("\n")[0] or kept).rstrip() + _CUT_SHORT
        return shortened, [Asset.of_bytes(FULL_NOTES, "notes", f"{whole}\n".encode())]

    def _sections(self, files: Sequence[StoredFile]) -> Iterator[str]:
        if files:
            yield "### Files"
            rows = [[file.name, " ".join(file.platforms), human_size(file.size), file.sha256 or ""] for file in files]
            yield table(["File", "Platforms", "Size", "SHA-256"], rows)
        if self.changes:
            yield f"### Changes since {code(self.changes.since)}"
            lines = [f"- {commit} {code(subject)}" for commit, subject in self.changes.commits]
            if more := self.changes.total - len(lines):
                lines.append(f"- and {count(more, 'earlier commit')}")
            yield "\n".join(lines) or "None."


def is_generated(notes: str) -> bool:
    """Whether the notes are empty, or begin like the notes that `pkg` generates."""
    return not notes or notes.startswith(
        ("### Files\n\n| File | Platforms |", "### Changes since `", "### Large files")
    )


def _join_instructions(files: Sequence[StoredFile], large: Sequence[StoredFile]) -> Iterator[str]:
    digests = {file.name: file.sha256 for file in large}
    for whole, parts in split_files({file.name for file in files}).items():
        if len(parts) > 1:
            unix = f"cat {' '.join(parts)} > {whole}"
            windows = 'copy /b "{}" "{}"'.format('" + "'.join(parts), whole)
            digest = f" Its SHA-256 is {code(sha256)}." if (sha256 := digests.get(whole)) else ""
            yield f"- {code(whole)} is in parts. Join them: {code(unix)}, or on Windows {code(windows)}.{digest}"


def _link(file: StoredFile) -> str:
    address = quote(file.url, safe="%/:")
    return f"- [{code(file.name)}]({address}), {human_size(file.size)}. Its SHA-256 is {code(file.sha256 or '')}."


def _length(text: str) -> int:
    """The length in UTF-16 code units, which is the strictest way in which a server may count characters."""
    return len(text.encode("utf-16-le")) // 2
