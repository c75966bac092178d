"""bad-metadata, for wheels, JARs, POMs and NuGet packages."""

import pytest

from tests.checks.packages import NUSPEC, core, folder, jar, nupkg, said, wheel, wheel_files
from tests.support.files import write_zip

INFO = "core-1.0.dist-info"
ANY = "core-1.0-py3-none-any.whl"
MANIFEST = "META-INF/MANIFEST.MF"


def pure_wheel(name=ANY, changed=None, without=()):
    files = wheel_files({"core.py": "x = 1\n"}, "any") | (changed or {})
    return write_zip(name, {path: content for path, content in files.items() if path not in without})


def with_record(edit):
    return pure_wheel(changed={f"{INFO}/RECORD": edit(wheel_files({"core.py": "x = 1\n"}, "any")[f"{INFO}/RECORD"])})


def pom(artifact, version):
    coordinates = f"<groupId>org</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
    return {f"META-INF/maven/org/{artifact}/pom.xml": f"<project>{coordinates}</project>"}


def loose_pom(name, content):
    return folder({name: content if isinstance(content, str) else next(iter(content.values()))})


def with_nuspec(old, new, name="Core.1.0.0.nupkg"):
    return nupkg({"Core.nuspec": NUSPEC.replace(old, new)}, name)


BAD = {
    "a-wheel-renamed-and-not-retagged": (lambda: pure_wheel("core-1.0-py3-none-win32.whl"), "renamed, not retagged"),
    "a-wheel-renamed-to-another-version": (lambda: pure_wheel("core-1.1-py3-none-any.whl"), "says `core 1.0`"),
    "a-version-that-is-none": (lambda: pure_wheel("core-3.1.1.-py3-none-any.whl"), "pip refuses this name"),
    "a-wheel-named-like-any-zip": (lambda: pure_wheel("core.whl"), "pip refuses this name"),
    "a-file-changed-after-its-record": (lambda: pure_wheel(changed={"core.py": "x = 2\n"}), "wrong digest or size"),
    "a-file-added": (lambda: pure_wheel(changed={"more.py": ""}), "does not list more.py"),
    "a-file-removed": (lambda: pure_wheel(without=["core.py"]), "lists the absent core.py"),
    "no-record": (lambda: pure_wheel(without=[f"{INFO}/RECORD"]), "RECORD: is missing"),
    "two-dist-infos": (lambda: pure_wheel(changed={"b-1.dist-info/METADATA": ""}), "needs one .dist-info"),
    "a-macos-tag-that-installs-nowhere": (lambda: wheel({}, "macosx_13_3_arm64"), "unless its minor is 0"),
    "a-module-for-another-python": (
        lambda: wheel({"c.cpython-311-x86_64-linux-gnu.so": core()}, "linux_x86_64", "cp312-cp312"),
        "is for cp311",
    ),
    "a-jar-renamed-to-another-version": (lambda: jar(pom("core", "1.0"), "core-1.0.1.jar"), "says version 1.0,"),
    "a-pom-renamed": (lambda: loose_pom("core-1.1.pom", pom("core", "1.0")), "says version 1.0,"),
    "a-pom-that-is-no-xml": (lambda: loose_pom("core-1.0.pom", "<project>"), "not valid XML"),
    "a-manifest-line-that-is-no-attribute": (lambda: jar({MANIFEST: "Manifest-Version: 1.0\nword\n"}), "word"),
    "a-manifest-line-too-long": (lambda: jar({MANIFEST: f"Class-Path: {'a' * 600}\n"}), "fold it"),
    "a-manifest-with-a-byte-order-mark": (lambda: jar({MANIFEST: "\ufeffA: b\n"}), "byte order mark"),
    "no-nuspec": (lambda: write_zip("Core.1.0.0.nupkg", {"a.txt": ""}), "needs one nuspec"),
    "a-nuspec-that-is-no-xml": (lambda: with_nuspec("</package>", ""), "not valid XML"),
    "a-nuspec-without-authors": (lambda: with_nuspec("Us", ""), "has no authors"),
    "a-nuget-number-past-32-bits": (lambda: with_nuspec("1.0.0", "1.0.0.2612250800"), "cannot read"),
    "a-nuget-label-with-a-leading-zero": (lambda: with_nuspec("1.0.0", "1.0.0-dev.0800"), "cannot read"),
    "a-nupkg-renamed": (lambda: nupkg({}, "Core.1.0.1.nupkg"), "says Core 1.0.0"),
}
GOOD = {
    "a-wheel": pure_wheel,
    "a-name-and-version-spelled-otherwise": lambda: pure_wheel("Core-1.0.0-1-py3-none-any.whl"),
    "a-record-from-windows": lambda: with_record(lambda text: text.replace("\n", "\r\r\n")),
    "a-record-that-lists-folders": lambda: with_record(lambda text: f"{INFO}/,,\n{text}"),
    "a-vendored-dist-info": lambda: wheel({"core/_vendor/b-1.dist-info/METADATA": "Name: b\n"}, "any"),
    "a-module-for-its-python": lambda: wheel(
        {"c.cpython-311-x86_64-linux-gnu.so": core()}, "linux_x86_64", "cp311-cp311"
    ),
    "a-classifier": lambda: jar(pom("core", "1.0"), "core-1.0-sources.jar"),
    "a-deployed-snapshot": lambda: jar(pom("core", "1.0-SNAPSHOT"), "core-1.0-20261225.080000-3.jar"),
    "the-poms-of-a-shaded-jar": lambda: jar(pom("core", "1.0") | pom("core-1.0-api", "2.0") | pom("other", "3")),
    "a-jar-named-without-a-version": lambda: jar(pom("core", "1.0"), "core-all.jar"),
    "a-pom": lambda: loose_pom("core-1.0.pom", pom("core", "1.0")),
    "a-manifest-with-a-name-in-latin-1": lambda: jar({MANIFEST: "Built-By: Jürgen\n".encode("latin-1")}),
    "a-nupkg-named-as-feeds-normalise-it": lambda: with_nuspec("1.0.0", "1.0.0.0+build", "core.1.0.0.nupkg"),
}


@pytest.mark.parametrize("case", BAD)
def test_metadata_that_is_invalid_or_disagrees_is_an_error(case):
    make, fragment = BAD[case]
    said(make()).only("error bad-metadata", fragment)


@pytest.mark.parametrize("case", GOOD)
def test_metadata_that_its_consumers_take_passes(case):
    assert said(GOOD[case]()) == []


def test_a_manifests_unfinished_last_line_is_a_warning():
    said(jar({MANIFEST: "Manifest-Version: 1.0\nMain-Class: a.Main"})).only("warning bad-metadata", "last line")
