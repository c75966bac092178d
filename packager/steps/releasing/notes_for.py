"""Gather what a release's notes say, other than the list of its files."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from packager.core.templates import fill_known
from packager.core.text import read_text
from packager.destinations.connect import connect
from packager.destinations.options import ReleaseRequest
from packager.destinations.table import row_of
from packager.ecosystems.table import ecosystem_of
from packager.model.manifest import Coordinates
from packager.publish.asset import Asset
from packager.publish.destination import Destination, Release, ServesPackages
from packager.publish.install_lines import wheel_projects
from packager.publish.notes import Notes
from packager.publish.release_store import ReleaseInfo, ReleaseStore
from packager.publish.stable_names import stable_word
from packager.publish.stored_notes import NotesRecord, ShowsNotes
from packager.steps.releasing.changes import describe_changes
from packager.steps.releasing.pull_requests import find_pull_requests_url
from packager.steps.releasing.titles import release_variables

log = logging.getLogger(__name__)


def prepare_notes(
    request: ReleaseRequest,
    release: Release,
    assets: Sequence[Asset],
    destinations: Sequence[Destination],
    releases: Mapping[ReleaseStore, Sequence[ReleaseInfo]],
    source: Path,
) -> dict[ReleaseStore, Notes]:
    """The notes for each store that shows any. `releases` are the recent ones of every store."""
    policy = request.access().retry_policy
    text = _read(request.notes_file, "no notes" if request.notes_header is None else "only a header")
    header = _read(request.notes_header, "no header")
    notes: dict[ReleaseStore, Notes] = {}
    for store, recent in releases.items():
        if not isinstance(store, ShowsNotes):
            continue
        addresses = policy.retry(partial(store.web_addresses, release.tag))
        changes = differences = ""
        if text is None:
            pulls_url = find_pull_requests_url(release, source, addresses)
            changes = describe_changes(release, recent, source, pulls_url)
        if request.notes_diff:
            from packager.steps.releasing.differences import describe_differences

            differences = describe_differences(release, assets, store, recent, policy)
        notes[store] = Notes(
            header=header and fill_known(header, release_variables(release)),
            text=text,
            sources=policy.retry(partial(_find_sources, request, assets, destinations)),
            files_url=addresses.files,
            stable_word=stable_word(release.stamp, release.tag),
            differences=differences,
            changes=changes,
            commit=release.stamp.commit,
        )
    if not notes and (header or request.notes_diff):
        log.warning("none of the destinations shows notes, so --notes-header and --notes-diff have no effect")
    return notes


def _read(path: Path | None, consequence: str) -> str | None:
    if path is None:
        return None
    text = read_text(path).strip("\n")
    if not text.strip():
        log.warning("%s is empty, so the release has %s", path, consequence)
    return text if text.strip() else ""


def _find_sources(request: ReleaseRequest, assets: Sequence[Asset], destinations: Sequence[Destination]) -> NotesRecord:
    """Where users get this job's packages. A registry is preferred to a site, which may be pruned."""
    if request.draft:
        # Registries get their files later. Naming them now keeps the notes the same, and so keeps manual edits.
        destinations = [connect(text, request.access()) for text in request.to]
        for destination in destinations:
            destination.select(assets)
    ordered = sorted(destinations, key=lambda each: (row_of(each).keeps_releases, row_of(each).order))
    offers = [each.package_addresses() for each in ordered if isinstance(each, ServesPackages)]
    has_wheels = bool(wheel_projects(asset.name for asset in assets))
    jars = tuple(_jars_to_depend_on(assets))
    return NotesRecord(
        index_url=next((each.pip for each in offers if has_wheels and each.pip is not None), None),
        maven_url=next((each.maven for each in offers if jars and each.maven is not None), None),
        jars=jars,
        npm=next((each.npm for each in offers if each.npm), ()),
    )


def _jars_to_depend_on(assets: Sequence[Asset]) -> Iterator[Coordinates]:
    """Leaves out JARs of sources and documentation, and those of a platform that the main JAR has too."""
    jars = {each.coordinates: set(each.platforms) for each in assets if each.coordinates and _is_library_jar(each)}
    for jar, platforms in jars.items():
        in_main = jars.get(Coordinates(jar.name, jar.version, jar.group, type=jar.type), set())
        if jar.group and not (jar.classifier and platforms and platforms <= in_main):
            yield jar


def _is_library_jar(asset: Asset) -> bool:
    ecosystem = ecosystem_of(asset.kind)
    suffix = f".{(asset.coordinates and asset.coordinates.type) or 'jar'}"
    return ecosystem is not None and asset.kind not in ecosystem.companion_kinds and asset.name.endswith(suffix)
