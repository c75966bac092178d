"""Releases to download, and what a download leaves behind."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

import packager
from packager.core.stamp import Stamp
from tests.publish.builds import COMMIT, FILES, packaged, publish, said


def released(store, version, day, *, files=FILES, nightly=False, prefix="", **options):
    """Publish a build that was made on this day of a month, and give its tag."""
    time = datetime(2026, 12, day, 8, tzinfo=UTC)
    stamp = Stamp(f"v{version}", version, "before" if nightly else "at", time, COMMIT, prefix)
    folder = packaged(files, f"builds/{stamp.tag}", stamp)
    return publish(folder, to=store.to, **{"prerelease": nightly} | options).tag


def download(store, tag="newest", **options):
    return packager.download(f"{store.to[0]}@{tag}", **{"out": "got", "retry_delay": 0} | options)


def refusal(store, tag="newest", **options):
    with pytest.raises(packager.PkgError) as error:
        download(store, tag, **options)
    return said(error)


def got(folder="got"):
    """The files that have a name of their own, other than `SHA256SUMS`."""
    paths = (path for path in Path(folder).glob("*") if path.is_file() and not path.name.startswith(".pkg-"))
    return {path.name: path.read_bytes() for path in paths if path.name != "SHA256SUMS"}
