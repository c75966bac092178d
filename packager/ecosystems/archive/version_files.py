"""Find out-of-date version files in an archive's input.

A layout may add small files, such as `VERSION_NUMBER`. If the input has one already, that copy is kept.
"""

import functools
from collections.abc import Callable, Iterator, Sequence

from packager.core.errors import PkgError
from packager.core.file_names import file_name, package_path
from packager.core.finding import Finding
from packager.core.platforms import spelled
from packager.core.rule_ids import RuleId
from packager.core.stamp import Stamp, bare_version
from packager.core.templates import Variables, fill, variables_in
from packager.model.entry import Entry
from packager.model.layout import Layout, recognise

_BUILD_VARIABLES = {"version", "describe", "tag", "time", "commit"}


def stale_version_files(
    entries: Sequence[Entry], named_layout: Layout | None, variables: Variables, stamp: Callable[[], Stamp]
) -> Iterator[Finding]:
    """Report each of the input's version files whose content is not what the layout would write for this build."""
    layout = named_layout or recognise(entry.path for entry in entries)
    written = layout.archive.write.items() if layout else ()
    templates = {
        package_path(path, "the file"): text for path, text in written if _BUILD_VARIABLES & {*variables_in(text)}
    }
    for entry in entries if templates else ():
        if not (template := templates.get(entry.path) or templates.get(_below_platform_folder(entry.path))):
            continue
        try:
            wanted, build = fill(template, variables).strip(), stamp()
        except PkgError:  # The build has no version to compare the file with.
            continue
        if not wanted or _matches_build(entry, wanted, build):
            continue
        found = f"says `{entry.blob.text.strip()[:100]}`" if entry.blob.is_in_memory else "has other content"
        remedy = f"take the input of this build, or leave the file out with --exclude {file_name(entry.path)}"
        message = f"{found}, but this build is `{wanted}`; {remedy}"
        # Often only a warning: a nightly's sources may be ahead of the last tag, and the version may have been taken
        # from another repository's checkout.
        is_certain = named_layout and build.phase == "at" and "version" in variables_in(template)
        yield Finding(RuleId.VERSION_MISMATCH, "error" if is_certain else "warning", entry.path, message)


def _below_platform_folder(path: str) -> str:
    """The path without its first folder, if that is one of a merged archive's platform folders."""
    top, _, rest = path.partition("/")
    return rest if _is_platform(top) else path


@functools.lru_cache(maxsize=256)
def _is_platform(folder: str) -> bool:
    return bool(spelled(folder))


def _matches_build(entry: Entry, wanted: str, build: Stamp) -> bool:
    if not entry.blob.is_in_memory:
        spellings = {wanted.replace("\n", end) + last for end in ("\n", "\r\n") for last in ("", end)}
        return any(Entry.made(entry.path, text).blob.sha256 == entry.blob.sha256 for text in spellings)
    found = entry.blob.text.strip().lower()
    if wanted == build.commit:
        return bool(found) and wanted.startswith(found)
    # The sources of the nightly 1.24.0-alpha0.202612250800, or of 1.24.0-rc1, say 1.24.0, so accept that too.
    return (bare_version(found) or found) in (wanted.lower(), wanted.partition("-")[0], build.version.lower())
