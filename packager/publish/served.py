"""Fetch a release as its users get it."""

from functools import partial
from pathlib import Path

from packager.core import progress
from packager.core.errors import PkgError
from packager.core.progress import Advance
from packager.core.staging import staged
from packager.model.manifest import require_file_name
from packager.publish.connect import Access, connect_host
from packager.publish.destination import Host, Stored, require_tag


def download_release(destination: str, tag: str, folder: Path, access: Access | None = None) -> list[Stored]:
    """Stream every file of the release `tag` into `folder`, under its served name. A public one needs no token."""
    access = access or Access()
    require_tag(tag)
    host = connect_host(destination, access, anonymous=True)
    files = sorted(access.patience.retry(lambda: host.stored(tag, ())).values(), key=lambda file: file.name)
    if not files:
        raise PkgError(f"{host.label} has no files under the tag {tag}", hint="`pkg release --json` gives the tag")
    for file in files:
        require_file_name(file.name, f"{host.label} serves")
    folder.mkdir(parents=True, exist_ok=True)
    with progress.task("downloading", sum(file.size for file in files)) as advance:
        for file in files:
            access.patience.retry(partial(_download, host, file, folder / file.name, advance))
    return files


def _download(host: Host, file: Stored, path: Path, advance: Advance) -> None:
    with staged(path) as unfinished, unfinished.open("wb") as output:
        for piece in host.read(file):
            advance(output.write(piece))
