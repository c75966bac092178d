"""Which version `npm install NAME` gets."""

import json

import pytest

from packager.publish.retrying import TransientError
from tests.destinations.loopback import Answer
from tests.destinations.npm.packages import install, refusal, tarball
from tests.destinations.samples import publish_here

NIGHTLY = "2.0.0-alpha.0.20261201.800"


@pytest.fixture
def release(verdaccio, to, unique):
    """Publishes a version, and returns the package's dist-tags."""
    files = {}

    def publish(version, *, config=None, **options):
        if version not in files:
            files[version] = tarball(unique, version, version, publishConfig=config or {})
        publish_here([files[version]], to, prerelease="-" in version, **options)
        return verdaccio.packument(unique)["dist-tags"]

    return publish


def making_it_latest(request, usual):
    """A registry that makes every upload `latest`, whatever its tag."""
    document = json.loads(request.body)
    document["dist-tags"] = dict.fromkeys([*document["dist-tags"], "latest"], *document["versions"])
    request.body = json.dumps(document).encode()
    request.headers["Content-Length"] = str(len(request.body))
    return usual(request)


def is_upload(request):
    return b"_attachments" in request.body


def test_neither_a_prerelease_nor_a_backport_becomes_latest(release, verdaccio, unique, caplog):
    for version in ("1.9.0", "1.10.0", NIGHTLY, "2.0.0-rc1"):
        release(version)
    assert release("1.9.1") == {"latest": "1.10.0", "nightly": NIGHTLY, "next": "2.0.0-rc1", "release-1.9": "1.9.1"}
    assert "`latest`" not in caplog.text
    assert install(verdaccio, ["npm", "install", unique], unique) == "1.10.0"


def test_a_first_nightly_that_the_registry_makes_latest_is_reported_until_a_release_takes_the_tag(
    release, npm_proxy, unique, caplog
):
    assert release(NIGHTLY) == {"latest": NIGHTLY, "nightly": NIGHTLY}
    assert json.loads(npm_proxy.writes[0].body)["dist-tags"] == {"nightly": NIGHTLY}
    assert f"serves {unique}@{NIGHTLY} as `latest`" in caplog.text
    assert release("1.0.0") == {"latest": "1.0.0", "nightly": NIGHTLY}


def test_a_nightly_that_comes_after_a_later_build_leaves_it_the_tag(release):
    later, latest = "2.0.0-alpha.0.20261201.1000", "1.0.1-alpha.0.20261202.5"
    release("1.0.0")
    release(later)
    assert release(NIGHTLY) == {"latest": "1.0.0", "nightly": later, "earlier-nightly": NIGHTLY}
    assert release(latest)["nightly"] == latest


def test_the_option_latest_decides_for_new_versions_and_for_published_ones(release):
    release("2.0.0")
    assert release("3.0.0", latest=False)["latest"] == "2.0.0"
    assert release("1.0.1", latest=True)["latest"] == "1.0.1"
    assert release("3.0.0", latest=True)["latest"] == "3.0.0"
    assert release("3.0.0", latest=False)["latest"] == "2.0.0"
    assert release("3.0.0")["latest"] == "2.0.0"


def test_a_prerelease_cannot_be_asked_to_be_latest(to, unique):
    assert "never becomes `latest`" in refusal([tarball(unique)], to, prerelease=False, latest=True)


def test_the_tag_of_the_publish_config_is_used_but_makes_no_prerelease_latest(release):
    release("1.0.0")
    release("2.0.0", config={"tag": "beta"})
    tags = release("3.0.0-rc1", config={"tag": "latest"})
    assert tags == {"latest": "1.0.0", "beta": "2.0.0", "next": "3.0.0-rc1"}


@pytest.mark.parametrize("version", [NIGHTLY, "0.9.1"])
def test_latest_is_put_back_where_a_registry_moves_it_unasked(release, npm_proxy, version):
    release("1.0.0")
    npm_proxy.interfere(making_it_latest, is_upload)
    assert release(version)["latest"] == "1.0.0"
    assert npm_proxy.writes[-1].path.endswith("/dist-tags/latest")


def test_a_rerun_takes_latest_from_a_nightly_if_the_first_run_could_not(release, npm_proxy):
    release("1.0.0")
    npm_proxy.interfere(making_it_latest, is_upload)
    usual = npm_proxy.answer
    npm_proxy.interfere(lambda request, usual: Answer(503), lambda request: "/dist-tags/" in request.path)
    with pytest.raises(TransientError):
        release(NIGHTLY, retries=0)
    npm_proxy.answer = usual
    assert release(NIGHTLY)["latest"] == "1.0.0"
