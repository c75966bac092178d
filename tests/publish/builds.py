"""Small builds to publish, and what a whole release of one looks like."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

from packager.containers.output_folder import open_output_folder
from packager.core.errors import PkgError
from packager.core.options import parse_options
from packager.core.stamp import Stamp
from packager.core.stamping import StampRequest
from packager.destinations.options import ReleaseRequest
from packager.model.manifest import Artifact, Manifest
from packager.steps.release import release
from tests.support.files import write_tree

COMMIT = "9001c69" + "a" * 33
OTHER_COMMIT = "b" * 40
TAG = "v1.17.0-3-g9001c69-261225-0800"
STAMP = Stamp("v1.17.0-3-g9001c69", "1.17.0", "after", datetime(2026, 12, 25, 8, tzinfo=UTC), COMMIT)
LATER = Stamp("v1.17.0-4-gbbbbbbb", "1.17.0", "after", datetime(2026, 12, 26, 8, tzinfo=UTC), OTHER_COMMIT)
FILES = {"engine-linux-x64.zip": b"for Linux", "engine-win-x64.zip": b"for Windows"}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def packaged(files=FILES, folder="dist", stamp=STAMP, **fields):
    """An output folder, as a packaging command leaves it."""
    artifacts = [
        Artifact(name=name, size=len(content), sha256=sha256(content), **{"kind": "archive"} | fields)
        for name, content in files.items()
    ]
    with open_output_folder(write_tree(folder, files)) as output:
        output.commit(Manifest(stamp=stamp, commit=stamp.commit if stamp else COMMIT).adding(artifacts), {})
    return folder


def publish(*folders, stamp=None, **options):
    """`pkg release --prerelease` in this process, without the waits between attempts."""
    request = parse_options(ReleaseRequest, {"folders": folders, "prerelease": True, "retry_delay": 0} | options)
    return release(request, parse_options(StampRequest, stamp or {}))


def at_once(folders, **options):
    with ThreadPoolExecutor(len(folders)) as pool:
        return list(pool.map(lambda folder: publish(folder, retries=20, retry_delay=0.01, **options), folders))


def refused(github, *folders, **options):
    """What is said of a release that fails before its first write."""
    github.requests.clear()
    with pytest.raises(PkgError) as error:
        publish(*folders, **options)
    assert github.writes == []
    return said(error)


def checksums(files):
    return "".join(f"{sha256(files[name])}  {name}\n" for name in sorted(files)).encode()


def whole(files):
    """The digests of a release of these files."""
    return {name: sha256(content) for name, content in {**files, "SHA256SUMS": checksums(files)}.items()}


def only_release(github, files=FILES, beside=()):
    """The repository's one release, which must be public and hold just these files and their checksums.

    `beside` are other people's files, which must be there but not in the checksums.
    """
    (found,) = github.repository.releases
    assert not found.draft
    assert found.digests == whole(files) | {name: sha256(beside[name]) for name in beside}
    return found


def in_folder(folder):
    return {path.name: sha256(path.read_bytes()) for path in Path(folder).iterdir()}


def said(error):
    """Everything that a user would read."""
    return "\n".join([error.value.message, *error.value.details, error.value.hint or ""])
