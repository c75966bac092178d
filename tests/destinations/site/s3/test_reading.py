"""A release in a bucket as the input of other commands."""

import random
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.destinations import loopback
from tests.destinations.samples import COMMIT
from tests.publish.builds import FILES, packaged, publish
from tests.steps.published.releases import download, got
from tests.support.cli import pkg
from tests.support.compiled import file_name, library
from tests.support.ecosystems import HERE
from tests.support.files import write_tree

LARGE = {"large.zip": random.Random(1).randbytes(3 * 2**20)}


@pytest.mark.parametrize("fault", [loopback.lose_answer, loopback.be_busy, loopback.cut_answer, loopback.stall])
def test_a_download_survives_a_fault_at_every_request(s3, fault):
    publish(packaged(FILES | LARGE), to=(s3.to,))
    s3.proxy.interfere(fault, loopback.once_each())
    download(SimpleNamespace(to=(s3.to,)), timeout=0.5, retries=20)
    assert got() == FILES | LARGE


def test_a_download_goes_on_from_where_it_broke(bucket):
    publish(packaged(LARGE), to=(bucket.to,))
    is_download = loopback.once_each(lambda each: each.method == "GET" and each.path.endswith("large.zip"))
    bucket.proxy.interfere(loopback.cut_answer, is_download)
    download(SimpleNamespace(to=(bucket.to,)))
    assert got() == LARGE
    assert bucket.proxy.requests[-1].headers["Range"] == f"bytes={3 * 2**19}-"


def test_a_nightly_is_checked_compared_and_promoted_from_the_bucket(s3):
    write_tree("drops", {f"{HERE}/lib/{file_name('engine', HERE)}": library("engine", HERE)})
    pkg("archive", "drops/*", "--name", "engine", "--version", "v1.0.0-3-g9001c69", "--time", "2026-11-01T02:00")
    pkg("release", "--prerelease", "--to", s3.to, "--commit", COMMIT)
    pkg("check", f"{s3.to}@newest")
    pkg("diff", f"{s3.to}@newest", "dist")
    pkg("promote", f"{s3.to}@newest", "--version", "v1.1.0", "-o", "final")
    assert pkg("release", "--from", "final", "--to", s3.to, "--json").json["tag"] == "v1.1.0"
    pkg("download", f"{s3.to}@latest", "-o", "got")
    assert Path("got/SHA256SUMS").read_bytes() == Path("final/SHA256SUMS").read_bytes()
