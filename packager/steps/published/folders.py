"""What the records in a folder say of its release. It may be an output folder, a download or a site's folder."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from packager.containers.output_folder import stored_manifest
from packager.core.errors import PkgError
from packager.core.text import read_text
from packager.destinations.site.paths import entry_path
from packager.model.manifest import CHECKSUMS, parse_checksum_list
from packager.publish.stable_names import guess_copies
from packager.steps.published.receipt import read_receipt


def recorded_prefix(paths: Iterable[Path]) -> str:
    """The tag prefix of the build that these folders or files belong to. Empty unless they agree on one."""
    prefixes = set()
    for folder in {path if path.is_dir() else path.parent for path in paths}:
        if (folder / CHECKSUMS).is_file():
            receipt = read_receipt(folder)
            if stamp := stored_manifest(folder).stamp or (receipt and receipt.stamp):
                prefixes.add(stamp.tag_prefix)
    return prefixes.pop() if len(prefixes) == 1 else ""


def find_site_and_tag(folder: Path) -> tuple[Path, str] | None:
    """The site and the tag of the release whose folder this is. None for any other folder."""
    real = folder.resolve()
    for site in real.parents:
        tag = real.relative_to(site).as_posix()
        with suppress(OSError):  # The name may be too long, or the folder somebody else's.
            if (site / entry_path(tag)).is_file():
                return site, tag
    return None


def names_to_leave_out(folder: Path) -> set[str]:
    """The files that are none of the packages of the folder's release, or are one of them a second time."""
    if not (folder / CHECKSUMS).is_file():
        return set()
    manifest = stored_manifest(folder)
    if not manifest.artifacts:
        return _added_by_publishing(folder)
    unpublished = {each.name for each in manifest.artifacts if not each.published}
    signatures = {each.name for each in manifest.signatures}
    # A package of the release that was downloaded here would hide that the build has lost it.
    receipt = read_receipt(folder)
    downloaded = set(receipt.files if receipt else ()) - {each.name for each in manifest.artifacts}
    return unpublished | signatures | downloaded


def _added_by_publishing(folder: Path) -> set[str]:
    from packager.publish.notes import FULL_NOTES

    digests = {}
    with suppress(PkgError):  # The list may be somebody else's, of any form.
        digests = parse_checksum_list(read_text(folder / CHECKSUMS), CHECKSUMS)
    return {FULL_NOTES} | guess_copies({name: each for name, each in digests.items() if (folder / name).is_file()})
