"""Release notes: the user's header, how to install, the files, and what has changed since the last release.

File names and commit subjects are written as code, so that they cannot make links, mentions or HTML.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

import msgspec

from packager.core.markdown import code, table
from packager.core.text import human_size
from packager.model.manifest import Coordinates
from packager.publish.asset import Asset
from packager.publish.destination import StoredFile
from packager.publish.install_section import INSTALL_START, install_section
from packager.publish.parts import split_files
from packager.publish.stored_notes import NotesRecord, StoredNotes

FULL_NOTES = "FULL_RELEASE_NOTES.md"
CUT_SHORT = f"\n\n… The full text is in {code(FULL_NOTES)}."
CHANGES_HEADING = "### Changes since"
DIFFERENCES_HEADING = "### Package differences since"
_END_OF_HEADER = "\n\n<!-- end of header -->"
_MOST_JARS = 24
_MOST_NPM_PACKAGES = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Notes:
    header: str | None = None
    """The user's text that goes above everything else."""
    text: str | None = None
    """The user's own notes, which replace the lines to install and the lists of files and commits."""
    sources: NotesRecord | None = None
    """Where users get the wheels, JARs and npm packages. None leaves out the lines to install."""
    files_url: str | None = None
    stable_word: str = ""
    """What the stable names of a rolling release have in place of the version."""
    differences: str = ""
    """The section on what `pkg diff` finds, in Markdown."""
    changes: str = ""
    """The section on the commits up to `commit`, in Markdown."""
    commit: str | None = None

    @property
    def record(self) -> NotesRecord | None:
        parts = {"has_header": bool(self.header), "has_differences": bool(self.differences)}
        return self.sources and msgspec.structs.replace(self.sources, **parts)

    def continuing(self, stored: StoredNotes | None) -> "Notes":
        """These notes, with what earlier jobs of the same build have contributed to the `stored` ones."""
        if stored is None:
            return replace(self, sources=self.sources and _join_sources(self.sources, NotesRecord()))
        header, rest = _split_header(stored.text)
        differences = _section(rest, DIFFERENCES_HEADING) if stored.record and stored.record.has_differences else ""
        changes = _section(rest, CHANGES_HEADING) if is_generated(rest) else ""
        # What came before a public release is settled. A later job may see other releases, or have no history.
        is_settled = stored.is_public and stored.commit == self.commit
        earlier = stored.record or NotesRecord()
        own = self.sources or NotesRecord()
        sources = _join_sources(earlier, own) if stored.is_public else _join_sources(own, earlier)
        text = self.text or ""  # The action passes the stored notes back as its own text.
        return replace(
            self,
            header=header if self.header is None and _END_OF_HEADER not in text else self.header,
            # Public notes of `pkg` 0.1.0 keep their form, so that a rerun changes nothing.
            sources=None if stored.is_public and stored.record is None else sources,
            differences=self.differences or ("" if differences in text else differences),
            changes=(changes or self.changes) if is_settled else (self.changes or changes),
        )

    def render(
        self, files: Sequence[StoredFile], large: Sequence[StoredFile], limit: int | None
    ) -> tuple[str, list[Asset]]:
        """Notes of at most `limit` characters and, if they had to be shortened, an asset with the full text."""
        # Users need this section to get a large file at all, so it goes first when the notes are shortened.
        lines = "\n".join([*(_link(file) for file in large if file.url), *_join_instructions(files, large)])
        large_section = lines and f"### Large files\n\n{lines}"
        main = "\n\n".join(filter(None, self._sections(files)))
        whole = "\n\n".join(filter(None, [main, large_section]))
        if limit is None or _length(whole) <= limit:
            return whole, []
        kept = "\n\n".join(filter(None, [large_section, main]))
        kept = kept.encode("utf-16-le")[: 2 * (limit - len(CUT_SHORT))].decode("utf-16-le", errors="ignore")
        shortened = (kept.rpartition("\n")[0] or kept).rstrip() + CUT_SHORT
        return shortened, [Asset.of_bytes(FULL_NOTES, "notes", f"{whole}\n".encode())]

    def _sections(self, files: Sequence[StoredFile]) -> Iterator[str]:
        if self.header:
            yield self.header + _END_OF_HEADER
        if self.text is not None:
            yield from (self.text, self.differences)
            return
        if self.sources:
            yield install_section(files, self.sources, self.files_url, self.stable_word)
        if files:
            yield "### Files"
            rows = [[file.name, " ".join(file.platforms), human_size(file.size), file.sha256 or ""] for file in files]
            yield table(["File", "Platforms", "Size", "SHA-256"], rows)
        yield from (self.differences, self.changes)


def is_generated(notes: str) -> bool:
    """Whether the notes, below any header, are empty or begin like those that `pkg` generates."""
    _, rest = _split_header(notes)
    starts = (INSTALL_START, "### Files\n\n| File | Platforms |", f"{CHANGES_HEADING} `", "### Large files")
    return not rest or rest.startswith(starts)


def _split_header(notes: str) -> tuple[str, str]:
    header, _, rest = notes.rpartition(_END_OF_HEADER)
    return header, rest.lstrip("\n")


def _section(notes: str, heading: str) -> str:
    """A generated section: its heading, and the one paragraph below it. Empty if there is none."""
    match = re.search(rf"^{heading} `.*\n(?:\n.+)+", notes, re.MULTILINE)
    return match[0] if match else ""


def _join_sources(preferred: NotesRecord, other: NotesRecord) -> NotesRecord:
    return NotesRecord(
        index_url=other.index_url if preferred.index_url is None else preferred.index_url,
        maven_url=other.maven_url if preferred.maven_url is None else preferred.maven_url,
        jars=tuple(sorted({*preferred.jars, *other.jars}, key=_jar_order)[:_MOST_JARS]),
        npm=tuple(sorted({each.name: each for each in (*other.npm, *preferred.npm)}.values())[:_MOST_NPM_PACKAGES]),
    )


def _jar_order(jar: Coordinates) -> tuple[str, ...]:
    return jar.group or "", jar.name, jar.version, jar.classifier or ""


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
