"""Compare two packages or two output folders."""

from collections.abc import Iterator
from dataclasses import replace

from packager.archives.inputs import resolve_inputs
from packager.archives.tree import Tree
from packager.checks.differences import Difference, compare
from packager.checks.likeliest_systems import with_likeliest_systems
from packager.core.errors import PkgError
from packager.core.file_names import is_litter, matches
from packager.core.manifest import CHECKSUMS, MANIFEST
from packager.core.output_folder import stored_manifest
from packager.steps.finished_packages import scan_packages, with_loose_entries

_SIGNATURES_AND_DIGESTS = ("*.asc", "*.sig", "*.minisig", "*.md5", "*.sha1", "*.sha256", "*.sha512")
_BOOKKEEPING = (MANIFEST, CHECKSUMS, "*.cdx.json", "*.intoto.json*", *_SIGNATURES_AND_DIGESTS)


def diff(old: str, new: str) -> list[Difference]:
    """What users of `old` will feel when they get `new`, losses first."""
    resolve_inputs([old, new])  # Say what is missing before anything is read.
    return compare(list(_packages(old)), list(_packages(new)))


def _packages(argument: str) -> Iterator[Tree]:
    trees = list(map(with_likeliest_systems, scan_packages([argument], exports=True)))
    if not any(tree.entries for tree in trees):
        # After a failed download, everything would look like a gain.
        raise PkgError(f"{argument} holds no files", hint="check the step that should have filled it")
    unpublished = _unpublished(argument)
    for tree, loose in with_loose_entries(trees):
        if tree.name in unpublished:
            continue
        if len(loose) == len(tree.entries):
            yield tree
            continue
        # Packages in a folder or an archive are compared by themselves; what lies beside them is one more.
        kept = (entry for entry in loose if not (is_litter(entry.path) or matches(entry.path, _BOOKKEEPING)))
        if shipped := tuple(entry for entry in kept if entry.path not in unpublished):
            yield replace(tree, kind="folder", entries=shipped, archive_size=None)


def _unpublished(argument: str) -> set[str]:
    """What an output folder holds that users never get, such as `testing.jar`."""
    folders = [each.path for each in resolve_inputs([argument]) if (each.path / CHECKSUMS).is_file()]
    manifests = [stored_manifest(folder) for folder in folders]
    artifacts = {each.name for manifest in manifests for each in manifest.artifacts if not each.published}
    return artifacts | {each.name for manifest in manifests for each in manifest.signatures}
