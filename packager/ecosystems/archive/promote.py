"""Promote zips and tarballs: their names, their top folders, and the version files that a layout wrote."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from packager.containers.content import pieces
from packager.core.file_names import file_name, folder_of, package_path
from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.core.stamp import Stamp, bare_version
from packager.core.templates import variables_in
from packager.ecosystems.archive.options import SUFFIXES
from packager.ecosystems.shared.final_names import (
    final_name,
    plain_spellings,
    unique_spellings,
    with_last_replaced,
    with_replaced,
    without_nightly,
)
from packager.ecosystems.shared.promotion import NightlyFile, PromotedFile, Promotion
from packager.model.entry import Entry
from packager.model.layout import Layout, from_record, known_layouts

_LARGEST_VERSION_FILE = 4096


def promote(file: NightlyFile, promotion: Promotion) -> PromotedFile:
    tree, name = file.tree, final_name(file.name, promotion)
    if tree.container == "file" or not name.lower().endswith(tuple(SUFFIXES)):  # pkg writes no other kind.
        return file.promoted(name)
    old_top = _top_folder([*(folder_of(entry.path) for entry in tree.entries), *tree.folders])
    new_top = _final_top_folder(old_top, name, promotion)
    layout = from_record(file.artifact.layout) if file.artifact.layout else None
    entries = []
    for entry in tree.entries:
        inside = entry.path.removeprefix(old_top).lstrip("/")
        entries.append(_restamp(entry, inside, layout, promotion).at(posixpath.join(new_top, inside)))
    promoted = file.promoted(name, entries)
    folders = tuple(new_top + folder.removeprefix(old_top) for folder in tree.folders)
    findings = tuple(_check_version_files(entries, new_top, layout, promotion.new))
    plan = replace(promoted.plan, tree=replace(promoted.plan.tree, folders=folders), findings=findings)
    return replace(promoted, plan=plan)


def _top_folder(folders: Sequence[str]) -> str:
    """The deepest folder that holds everything. Empty if there is none."""
    return posixpath.commonpath(folders) if folders else ""


def _final_top_folder(top: str, file: str, promotion: Promotion) -> str:
    """A plain version changes only in a folder that is named like the archive, and is not the input's own name."""
    if (renamed := without_nightly(top, promotion)) != top:
        return renamed
    first, slash, rest = top.partition("/")
    if first in file or _first_word(first) != _first_word(file):
        return top
    return with_last_replaced(first, plain_spellings(promotion)) + slash + rest


def _first_word(name: str) -> str:
    return re.split(r"[-_. ]", name.lower())[0]


def _restamp(entry: Entry, path: str, layout: Layout | None, promotion: Promotion) -> Entry:
    """Give a version file the final version. `path` is the entry's path below the top folder."""
    if promotion.old is None or (text := _short_text(entry)) is None:
        return entry
    written = {package_path(each, "the file"): text for each, text in layout.archive.write.items()} if layout else {}
    if path in written:
        return entry.with_content(with_replaced(text, _template_values(written[path], promotion)).encode())
    # A published release does not name its layout, so a file that holds only the build's version counts too.
    spellings = unique_spellings(promotion)
    if promotion.old.phase == "at" and "/" not in path and "version" in path.lower():
        spellings |= plain_spellings(promotion)
    return entry.with_content(with_replaced(text, spellings).encode()) if text.strip() in spellings else entry


def _template_values(template: str, promotion: Promotion) -> dict[str, str]:
    """The final value for each of the nightly's that this template holds."""
    old, new = promotion.old, promotion.new
    assert old is not None
    values, used = unique_spellings(promotion), variables_in(template)
    if "describe" in used:
        values[old.describe] = new.describe
    if "version" in used:
        values[old.maven] = new.maven
    return values


def _check_version_files(entries: Sequence[Entry], top: str, layout: Layout | None, new: Stamp) -> Iterator[Finding]:
    """Warn of a version file that came with the input and names another release."""
    names = {each.build_info.version_file for each in known_layouts(layout)}
    for entry in (entry for entry in entries if folder_of(entry.path) == top and file_name(entry.path) in names):
        found = bare_version((_short_text(entry) or "").strip())
        if found not in (None, new.version, new.version.partition("-")[0]):
            message = f"says {found}, but the release is {new.version}; it came with the build, so it is not changed"
            yield Finding.warning(RuleId.VERSION_MISMATCH, entry.path, message)


def _short_text(entry: Entry) -> str | None:
    blob = entry.blob
    if entry.link is None and blob.size <= _LARGEST_VERSION_FILE and not (blob.binaries or blob.format):
        with suppress(UnicodeDecodeError):
            return b"".join(pieces(blob)).decode()
    return None
