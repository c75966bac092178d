"""`pkg download`: which files it fetches, and that it gives no name to one that is not verified."""

from pathlib import Path

import pytest

import packager
from tests.publish.builds import FILES, LATER, TAG, checksums, packaged, publish
from tests.publish.stores import InFolder, OnGitHub
from tests.steps.published.releases import download, got, refusal, released
from tests.support.cli import pkg
from tests.support.ecosystems import HERE
from tests.support.files import write_tree
from tests.support.tools import run

NAMES = [
    "Engine.1.0.0.nupkg",
    "engine-1.0.0-py3-none-manylinux_2_28_x86_64.whl",
    "engine-1.0.0-py3-none-win_amd64.whl",
    "engine-1.0.0-sources.jar",
    "engine-1.0.0.jar",
    "engine-1.0.0.pom",
    "engine-linux-x64-symbols.zip",
    "engine-linux-x64.tar.gz",
    "engine-linux-x64.tar.gz.cdx.json",
    "engine-win-x64.zip",
    "install.sh",
]
LINUX, WINDOWS = FILES
LARGE = {"cuda.zip": bytes(range(250)) * 20}


def names(store, **options):
    return [NAMES.index(each.name) for each in download(store, **options).files]


@pytest.mark.windows
def test_a_folder_of_downloads_verifies_and_a_second_run_fetches_nothing():
    publish(packaged(), to=("dir:site",))
    first = pkg("download", "dir:site@newest", "-o", "got", "--json").json
    assert (first["tag"], [each["new"] for each in first["files"]]) == (TAG, [True, True])
    assert got() == FILES
    pkg("verify", "--from", "got")
    Path("got", LINUX).write_bytes(b"for Lunix")
    again = pkg("download", "dir:site@newest", "-o", "got", "--json").json
    assert [each["new"] for each in again["files"]] == [True, False]
    assert got() == FILES


def test_files_are_chosen_by_kind_platform_and_name_together(store):
    released(store, "1.0.0", 1, files={name: name.encode() for name in NAMES})
    kinds = ["nupkg", "wheel", "wheel", "sources", "jar", "pom", "symbols", "archive", "sbom", "archive", "file"]
    assert [each.kind for each in download(store).files] == kinds
    assert names(store, kind=["NuGet"]) == names(store, kind=["nupkg"]) == [0]
    assert names(store, kind=["jar,pom"]) == [4, 5]
    assert names(store, platforms=["windows-amd64"]) == [0, 2, 3, 4, 5, 9, 10]
    assert names(store, platforms=["linux-x64"], kind=["wheel", "archive"]) == [1, 7]
    assert names(store, include=["*.WHL", "*.sh"], platforms=["win-x64"]) == [2, 10]
    assert "no file for --platform osx-arm64" in refusal(store, platforms=["osx-arm64", "win-x64"])
    assert "no file for --kind javadoc" in refusal(store, kind=["jar", "javadoc"])
    assert "no file for --include *.exe" in refusal(store, include=["*.exe"])
    assert "did you mean `wheel`" in refusal(store, kind=["wheels"])


def test_auto_is_this_machine_and_the_recorded_platforms_count_not_the_names(store):
    here = packaged({"a.zip": b"here"}, "here", platforms=(HERE, "osx-arm64"))
    publish(here, packaged({"b.zip": b"there"}, "there", platforms=("win-arm64",)), to=store.to)
    download(store, platforms=["auto"])
    assert got() == {"a.zip": b"here"}


def test_a_rolling_release_gives_each_file_once(store):
    publish(packaged({f"engine-{TAG}.zip": b"one"}), to=store.to, rolling="nightly")
    assert [each.name for each in download(store, "nightly").files] == [f"engine-{TAG}.zip"]
    assert [each.name for each in download(store, "nightly", include=["*nightly*"]).files] == ["engine-nightly.zip"]


def test_a_changed_or_missing_file_is_refused_and_gets_no_name(store):
    publish(packaged(), to=store.to)
    store.put(TAG, LINUX, b"for Lunix")
    assert f"{LINUX} is not the file that was published" in refusal(store)
    assert LINUX not in got()
    store.delete(TAG, LINUX)
    assert f"{LINUX} is missing" in refusal(store)
    download(store, platforms=["win-x64"])
    assert got() == {WINDOWS: FILES[WINDOWS]}
    store.delete(TAG, "SHA256SUMS")
    assert "has no SHA256SUMS" in refusal(store)


def test_a_file_that_somebody_added_is_left_out_and_a_listed_name_cannot_leave_the_folder(store):
    publish(packaged(), to=store.to)
    store.put(TAG, "setup.exe", b"by hand")
    download(store)
    assert got() == FILES
    store.put(TAG, "SHA256SUMS", checksums(FILES | {"../outside": b"x"}))
    assert "not a file name" in refusal(store)


def test_a_server_without_digests_is_verified_by_the_list_or_else_says_so(github, caplog):
    github.repository.gives_digests = False
    publish(packaged())
    next(each for each in github.repository.releases[0].assets if each.name == LINUX).path.write_bytes(b"for Lunix")
    assert f"{LINUX} is not the file that was published" in refusal(OnGitHub(github))
    assert [path.name for path in Path("got").iterdir()] in ([], [WINDOWS])
    github.repository.add_release("v1", {"theirs.zip": b"theirs"})
    download(OnGitHub(github), "v1")
    assert "records no digest for theirs.zip" in caplog.text


def test_without_a_token_files_come_from_their_public_addresses_to_spare_the_rate_limit(github, monkeypatch):
    many = {f"part{number}.zip": b"%d" % number for number in range(70)}
    publish(packaged(many))
    monkeypatch.delenv("GITHUB_TOKEN")
    github.repository.allowance = 60
    download(OnGitHub(github), retries=0)
    assert got() == many
    assert not any(request.token for request in github.storage_requests[-70:])


def test_with_a_key_every_signature_must_be_there_and_good(store, key, other_key):
    packager.sign(folder=packaged(), key=other_key.secret)
    publish("dist", to=store.to)
    assert "was made by another key" in refusal(store, key=key.public)
    assert got() == {}
    done = download(store, key=other_key.public, platforms=["win-x64"], kind=["archive"])
    assert (done.signatures, len(done.keys)) == (("SHA256SUMS.asc", f"{WINDOWS}.asc"), 1)
    pkg("verify", "--from", "got", "--key", other_key.public, "--ignore-missing")
    store.put(TAG, f"{LINUX}.asc", store.files(TAG)[f"{WINDOWS}.asc"])
    assert f"is not a good signature of {LINUX}" in refusal(store, key=other_key.public)
    store.delete(TAG, f"{LINUX}.asc")
    assert f"{LINUX}.asc is missing" in refusal(store, key=other_key.public)
    assert LINUX not in got()


def test_a_key_refuses_a_release_whose_file_and_list_were_both_replaced_or_that_is_unsigned(store, other_key):
    publish(packaged(), to=store.to, key=str(other_key.secret))
    assert download(store, key=other_key.public, out="first").signatures == ("SHA256SUMS.asc",)
    store.put(TAG, LINUX, b"forged")
    store.put(TAG, "SHA256SUMS", checksums(FILES | {LINUX: b"forged"}))
    assert "is not a good signature of SHA256SUMS" in refusal(store, key=other_key.public)
    store.delete(TAG, "SHA256SUMS.asc")
    assert "SHA256SUMS.asc is missing" in refusal(store, key=other_key.public)
    assert got() == {}


@pytest.mark.parametrize("way", ["split", "linked"])
def test_a_file_that_was_too_large_for_github_arrives_whole(github, small_limit, other_key, request, way):
    packager.sign(folder=packaged(LARGE, platforms=("linux-x64",)), key=other_key.secret)
    options = {"split": True} if way == "split" else {"to": ("github", request.getfixturevalue("azure").to)}
    publish("dist", key=str(other_key.secret), **options)
    done = download(OnGitHub(github), key=other_key.public, kind=["archive"])
    assert "cuda.zip.asc" in done.signatures
    assert {name: content for name, content in got().items() if not name.endswith(".asc")} == LARGE
    assert not list(Path("got").glob("*.download"))


def test_files_that_are_only_named_like_parts_stay_apart(store):
    parts = {"data.7z.001": b"one", "data.7z.002": b"two"}
    publish(packaged(parts), to=store.to)
    download(store)
    assert got() == parts


def test_the_folder_of_a_build_or_of_the_release_itself_is_refused():
    publish(packaged(), to=InFolder.to)
    assert "is the output folder of a build" in refusal(InFolder, out="dist")
    other = released(InFolder, "1.0.0", 1, prefix="engine/")
    for tag in (TAG, other):
        assert f"is the folder of the release {tag}" in refusal(InFolder, out=f"site/{tag}")
    run("sha256sum", "--check", "SHA256SUMS", cwd="dist")


def test_an_earlier_download_in_the_folder_stays_and_is_named(caplog):
    publish(packaged(), to=InFolder.to)
    write_tree("got", {"mine.txt": "mine"})
    download(InFolder)
    publish(packaged({LINUX: b"later"}, "later", LATER), to=InFolder.to)
    download(InFolder)
    assert got() == FILES | {LINUX: b"later", "mine.txt": b"mine"}
    assert f"still has files of an earlier download, of {TAG}: {WINDOWS}" in caplog.text


def test_a_stable_name_that_is_asked_for_comes_whatever_other_globs_match(store):
    released(store, "1.0.0", 1, files={"x-1.0.0.zip": b"zip"}, rolling="nightly")
    assert [each.name for each in download(store, include=["*.zip"]).files] == ["x-1.0.0.zip"]
    both = download(store, include=["*.zip", "x-nightly.zip"]).files
    assert [each.name for each in both] == ["x-1.0.0.zip", "x-nightly.zip"]


def test_a_platform_that_cannot_choose_among_packages_gives_a_warning(store):
    released(store, "1.0.0", 1, files={"x.jar": b"jar", "x.pom": b"pom"})
    command = "download", f"{store.to[0]}@newest", "-o", "got", "--platform", "linux-x64"
    assert "records no platforms for x.jar," in pkg(*command).stderr
    assert "warning" not in pkg(*command, "--kind", "pom").stderr


def test_signatures_of_an_earlier_download_go_with_the_files_that_they_sign(store):
    tag = released(store, "1.0.0", 1, files={"x.zip": b"old", "y.zip": b"stays"})
    for name in ("x.zip", "y.zip", "SHA256SUMS"):
        store.put(tag, f"{name}.asc", b"signature")
    download(store)
    released(store, "1.1.0", 2, files={"x.zip": b"new"})
    download(store)
    assert got() == {"x.zip": b"new", "y.zip": b"stays", "y.zip.asc": b"signature"}
