"""Reading the inputs of `check`, `inspect` and `diff`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from packager.checks import unexamined
from packager.checks.structure import links_out_of
from packager.containers.output_folder import stored_manifest
from packager.containers.scan import Scanner
from packager.core.finding import Finding
from packager.ecosystems.table import known_formats
from packager.linking.package_view import PackageView
from packager.model.entry import Entry
from packager.model.format import PLAIN
from packager.model.layout import Layout
from packager.model.manifest import CHECKSUMS, Artifact
from packager.model.policy import Allowance, Policy
from packager.model.tree import Tree


def scan_packages(
    inputs: Iterable[str], zip_encoding: str | None, *, layout: Layout | None = None, exports: bool = False
) -> list[Tree]:
    """A tree for each input, and one for each package inside it."""
    formats = known_formats(layout)
    with Scanner(formats, exports=exports, hash_archives=False) as scanner:
        return scanner.scan(inputs, [PLAIN, *formats.packages], zip_encoding=zip_encoding)


def reading_findings(views: Sequence[PackageView], allow: tuple[Allowance, ...]) -> list[Finding]:
    """Findings about files that were not read or may have been misread, for commands that run no other rule."""
    findings = []
    for view, unread in zip(views, unexamined.unread_in_packages(views), strict=True):
        links = (replace(finding, severity="warning") for _, finding in links_out_of(view.tree))
        findings += [replace(each, package=view.name) for each in (*unread, *view.tree.warnings, *links)]
    return Policy(allow=allow).without_allowed(findings)


def with_loose_entries(trees: Sequence[Tree]) -> Iterator[tuple[Tree, tuple[Entry, ...]]]:
    """Pair each tree with its entries, leaving out nested packages that were scanned as trees of their own."""
    opened = {tree.origin for tree in trees if tree.archive_size}
    for tree in trees:
        yield tree, tuple(entry for entry in tree.entries if entry.blob.origin not in opened)


def recorded_artifacts(folder: Path) -> Sequence[Artifact]:
    """The artifacts in an output folder's `release.json`. Empty for any other folder."""
    return stored_manifest(folder).artifacts if (folder / CHECKSUMS).is_file() else ()
