"""A rolling release also has each file under a name that stays from build to build."""

from dataclasses import replace
from pathlib import Path

import pytest

from packager import sign
from packager.core.stamp import Stamp
from packager.publish.stable_names import guess_copies, stable_name
from tests.destinations.loopback import files_in, server
from tests.destinations.samples import maven_files
from tests.publish.builds import COMMIT, LATER, STAMP, TAG, in_folder, only_release, packaged, publish, whole
from tests.support.cli import pkg

STAMPED, STABLE = f"engine-{TAG}-linux-x64.zip", "engine-nightly-linux-x64.zip"
BEFORE = Stamp("1.2.3", "1.2.3", "before", STAMP.time, None)
BOTH = ("github", "dir:site")


@pytest.mark.parametrize(
    ("stamp", "name", "expected"),
    [
        (STAMP, STAMPED, STABLE),
        (STAMP, f"{STAMPED}.001", f"{STABLE}.001"),
        (STAMP, "engine-v1.17.0-3-g9001c69-261224-2359.zip", "engine-nightly.zip"),
        (STAMP, "engine-1.17.0-3-g9001c69.7z", "engine-nightly.7z"),
        (STAMP, "engine-261225-0800.zip", "engine-nightly.zip"),
        (STAMP, f"engine-{COMMIT}.zip", "engine-nightly.zip"),
        (STAMP, "engine-1.17.1-alpha0.202612250800-linux-x64.jar", "engine-nightly-linux-x64.jar"),
        (STAMP, "Engine.win-x64.1.17.1-alpha.0.20261225.800.nupkg", "Engine.win-x64.nightly.nupkg"),
        (STAMP, "engine-1.17.1.dev202612250800.tar.gz", "engine-nightly.tar.gz"),
        (STAMP, "engine-1.17.1.dev202612250800-py3-none-any.whl", None),
        (STAMP, "engine-1.17.0.jar", None),
        (BEFORE, "engine-1.2.3-261225-0800.zip", "engine-nightly.zip"),
        (BEFORE, "engine-v1.2.3.zip", "engine-nightly.zip"),
        (BEFORE, "engine-1.2.3-alpha0.202612250800.jar", "engine-nightly.jar"),
        (BEFORE, "engine-1.2.30.zip", None),
        (BEFORE, "engine-1.2.3.4.zip", None),
        (BEFORE, "engine-0.1.2.3.zip", None),
        (BEFORE, "engine-11.2.3.zip", None),
        (Stamp("v1.2", "1.2", "at", STAMP.time, None), "Engine.1.2.0.nupkg", "Engine.nightly.nupkg"),
        (replace(STAMP, tag_prefix="engine/"), STAMPED, STABLE),
    ],
)
def test_each_spelling_of_the_build_gives_way_to_the_tag(stamp, name, expected):
    assert stable_name(name, stamp, f"{stamp.tag_prefix}nightly") == (expected or name)


def test_each_build_takes_over_the_stable_name_in_every_store(forge):
    publish(packaged({STAMPED: b"first"}), rolling="nightly", to=(*forge.to, "dir:site"))
    forge.only_release({STAMPED: b"first", STABLE: b"first"})
    later = f"engine-{LATER.tag}-linux-x64.zip"
    publish(packaged({later: b"second"}, "next", LATER), rolling="nightly", to=(*forge.to, "dir:site"))
    forge.only_release({later: b"second", STABLE: b"second"})
    assert in_folder("site/nightly") == whole({later: b"second", STABLE: b"second"})
    written = forge.write_count
    assert not any(each.new for each in publish("next", rolling="nightly", to=(*forge.to, "dir:site")).assets)
    assert forge.write_count == written


@pytest.mark.parametrize("to", BOTH)
def test_a_build_that_was_published_without_them_gets_none_from_a_rerun(github, to):
    packaged({STAMPED: b"first"})
    pkg("release", "--rolling", "nightly", "--no-stable-names", "--to", to)
    assert {each.name: each.new for each in publish(rolling="nightly", to=(to,)).assets} == {
        STAMPED: False,
        "SHA256SUMS": False,
    }
    assert STABLE in {each.name for each in publish(rolling="nightly", to=(to,), clobber=True).assets}


def test_a_name_that_two_files_would_have_goes_to_neither(github, caplog):
    files = {f"a-{TAG}.zip": b"1", f"a-{STAMP.maven}.zip": b"2", f"b-{TAG}.zip": b"3", "B-nightly.zip": b"4"}
    publish(packaged(files | {STAMPED: b"5"}), rolling="nightly")
    only_release(github, files | {STAMPED: b"5", STABLE: b"5"})
    assert f"no stable name for a-{STAMP.maven}.zip, a-{TAG}.zip and b-{TAG}.zip" in caplog.text


def test_a_jar_has_a_copy_in_stores_only(monkeypatch):
    monkeypatch.setenv("MAVEN_USERNAME", "user")
    monkeypatch.setenv("MAVEN_PASSWORD", "password")
    files = tuple(map(str, maven_files(version=BEFORE.maven)))
    stamp = {"version": "1.2.3", "nightly": True, "time": STAMP.time.isoformat()}
    with server(files_in(Path("registry").resolve())) as registry:
        publish(files=files, stamp=stamp, rolling="nightly", to=("dir:site", f"maven:{registry.origin}"))
    assert [path.as_posix() for path in Path().rglob("*-nightly*")] == ["site/nightly/demo-nightly.jar"]


@pytest.mark.parametrize("to", BOTH)
def test_copies_have_signatures_and_verify(github, small_limit, other_key, to):
    large = f"large-{TAG}.zip"
    packaged({STAMPED: b"small", large: bytes(3000)})
    sign(folder=Path("dist"), key=other_key.secret)
    publish(rolling="nightly", to=(to,), split=True, key=str(other_key.secret))
    verified = pkg("verify", "--to", to, "--tag", "nightly", "--key", other_key.public, "--json").json
    assert {f"{STABLE}.asc", "large-nightly.zip.asc"} <= set(verified["signatures"])


def test_a_signed_folder_is_still_published_without_the_key(github, other_key, caplog):
    sign(folder=Path(packaged({STAMPED: b"small"})), key=other_key.secret)
    assert STABLE not in {each.name for each in publish(rolling="nightly").assets}
    assert "gets no stable names" in caplog.text
    pkg("verify", "--to", "github", "--tag", "nightly", "--key", other_key.public)


@pytest.mark.parametrize(
    ("original", "other", "is_copy"),
    [
        ("x-v1.2.0-3-g9001c69-261225-0800-cu12.6.zip", "x-nightly-cu12.6.zip", True),
        ("x-1.2.1-alpha0.202612250800.jar", "x-1.2-nightly.jar", True),
        ("x-1.2.0.zip", "x-nightly.zip", True),
        ("x-cpu-1.2.0.zip", "x-gpu-1.2.0.zip", False),
        ("libx.so.1.2.0", "libx.so", False),
        ("libx.1.2.dylib", "libx.dylib", False),
    ],
)
def test_copies_are_told_from_their_originals_without_a_stamp(original, other, is_copy):
    assert guess_copies({original: "a", other: "a"}) == ({other} if is_copy else set())
    assert guess_copies({original: "a", other: "b"}) == set()
