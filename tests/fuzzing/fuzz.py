"""Fuzz one of the parsers that `pkg` has of its own. Not part of the test suite; it needs `pip install atheris`.

    python -m tests.fuzzing.fuzz elf -max_total_time=600

Further arguments go to libFuzzer. The corpus, and any input that crashes or takes ten seconds, stay in .cache/fuzzing.
"""

import gc
import importlib
import io
import sys
import tarfile
import tempfile
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import atheris

from tests.support.tools import CACHE

with atheris.instrument_imports(include=["packager", "pefile"]):
    from packager.binaries import cuda
    from packager.binaries.facts import DamagedBinaryError
    from packager.binaries.read import read_binaries
    from packager.binaries.region import Region
    from packager.checks.runner import run_checks
    from packager.containers.content import CorruptError
    from packager.containers.digest import Digester
    from packager.containers.unpacking import Unpacker
    from packager.core import file_names, platforms, stamp, templates
    from packager.core.errors import PkgError
    from packager.core.options import parse_options
    from packager.core.text import decode
    from packager.destinations.forge.marker import read_marker
    from packager.ecosystems.java.format import JAR
    from packager.ecosystems.java.metadata import pom
    from packager.ecosystems.java.metadata.manifest import JarManifest
    from packager.ecosystems.python.metadata import headers as wheel_metadata
    from packager.ecosystems.python.metadata.tags import promise_of
    from packager.ecosystems.table import format_rules, known_formats
    from packager.linking.floors import binary_floors
    from packager.linking.package_view import PackageView
    from packager.model.blob import Blob
    from packager.model.entry import Entry
    from packager.model.manifest import parse_checksum_list
    from packager.model.policy import Policy
    from packager.model.tree import Tree
    from packager.signatures.key_text import key_packets

    # `pkg` imports these on first use, which is too late to instrument them.
    for reader in ("elf", "macho", "pe", "xcoff"):
        importlib.import_module(f"packager.binaries.{reader}")
    for reader in ("tar_reader", "zip_reader"):
        importlib.import_module(f"packager.containers.{reader}")
    for rules in ("dotnet.rules", "java.rules.all", "python.rules.all"):
        importlib.import_module(f"packager.ecosystems.{rules}")
    MORE_TARGETS = [
        importlib.import_module(f"tests.fuzzing.{path.stem}").TARGETS
        for path in sorted(Path(__file__).parent.glob("*_targets.py"))
    ]

from tests.support import binaries as samples
from tests.support.files import zip_bytes

FORMATS = known_formats()


def binary(data):
    with suppress(DamagedBinaryError):
        for found in read_binaries(io.BytesIO(data), len(data), exports=True):
            assert all(binary_floors(found).values())


def fat_binary(data):
    """The section of linked code, and after `|||` that of relocatable code."""
    linked, _, relocatable = data.partition(b"|||")
    cuda.read_gpu_code(*(Region(io.BytesIO(each), len(each)) if each else None for each in (linked, relocatable)))


def archive(name):
    def read(data):
        with tempfile.TemporaryDirectory() as folder, suppress(CorruptError):
            (path := Path(folder, name)).write_bytes(data)
            for listing in Unpacker(Path(folder), FORMATS).listings(path, (JAR,)):
                for member in listing.members:
                    assert ".." not in member.path.split("/")
                    Digester(Path(folder), FORMATS, listing.budget).digest(member, lambda done: None)

    return read


def jar_manifest(data):
    written = JarManifest.parse(Blob.of(data)).encode()
    try:
        assert JarManifest.parse(Blob.of(written)).encode() == written
    except PkgError as error:
        raise AssertionError("it refuses what it wrote") from error


def maven_pom(data):
    pom.read_coordinates(Blob.of(data))
    renamed = pom.with_coordinates(Blob.of(data), "renamed", "9.9")
    try:
        coordinates = pom.read_coordinates(Blob.of(renamed))
    except PkgError as error:
        raise AssertionError("it refuses what it wrote") from error
    assert (coordinates.name, coordinates.version) == ("renamed", "9.9")


def stamps(data):
    text = data.decode(errors="surrogateescape")
    stamp.tag_rank(text)
    if version := stamp.bare_version(text):
        time = datetime(2026, 12, 25, 8, tzinfo=UTC)
        found = [stamp.Stamp(version, version, phase, time, None) for phase in ("before", "at", "after")]
    else:
        found = [stamp.Stamp.from_token(text)]
    for each in found:
        for form in ("tag", "pep440", "maven", "nuget"):
            with suppress(PkgError):
                assert getattr(each, form)


def options(data):
    """What people type: templates, platforms, GPU architectures, globs, sizes, versions and rules."""
    text = data[1:].decode(errors="surrogateescape")
    readers = [
        lambda: templates.fill(text, {"name": "lib", "variant": "", "describe": lambda: "v1"}),
        lambda: (platforms.named_in(text), platforms.parse_platforms([text])),
        lambda: (file_names.library_name(text), file_names.matches("lib/x64/libx.so.1", [text]), promise_of(text)),
        lambda: parse_options(Policy, {"cuda_archs": text}),
        lambda: parse_options(Policy, dict.fromkeys(("glibc", "macos", "cuda", "cudnn", "max_size"), text)),
        lambda: parse_options(Policy, {"allow": (text,)}),
    ]
    readers[sum(data[:1]) % len(readers)]()


def metadata(data):
    """Small texts from elsewhere: a key, a release's notes, a wheel's METADATA, SHA256SUMS."""
    with suppress(ValueError):
        key_packets(data, "a key")
    text = decode(data, "a file")
    read_marker(text)
    restamped = wheel_metadata.restamped(text, "renamed", "9.9")
    assert wheel_metadata.header_values(restamped, "Version") == ["9.9"]
    parse_checksum_list(text, "SHA256SUMS")


def rules(data):
    """What the rules read of a package. The first byte picks the file that gets the rest."""
    package, path = DESCRIPTIONS[sum(data[:1]) % len(DESCRIPTIONS)]
    entries = tuple(Entry.made(*each) for each in (PACKAGES[package] | {path: data[1:]}).items())
    tree = Tree(name=package, container="zip", format=FORMATS.recognise(package), entries=entries)
    expect = Policy(cuda=(12,), cudnn=(9,))
    run_checks([PackageView(tree, expect, variant="cu126_cudnn95_sm86")], expect, format_rules())


def binary_seeds(kind):
    """Each also cut short, since a change to a long file seldom hits its headers."""
    files = [content() for name, content in samples.SMALL_BINARIES.items() if name.startswith(kind)]
    return [*files, *(file[:1024] for file in files)]


def fat_binary_seeds():
    linked = samples.fat_binary("sm_75", "sm_90a", "compute_100f") + bytes(8) + samples.fat_binary("sm_75")
    relocatable = samples.fat_binary("sm_75", "compute_75") + samples.fat_binary("sm_75", "sm_80", "sm_90")
    return [linked, linked + b"|||" + relocatable]


def zip_seeds():
    files = {"top/": b"", "top/a.txt": "text " * 20, "top\\é.dll": b"MZ\0"}
    methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    others = [zip_bytes({"inner.zip": zip_bytes(files)}), zip_bytes({link: "a", "a": ""})]
    return [*(zip_bytes(files, method) for method in methods), *others]


def tar_seeds():
    for mode, form in (("w", tarfile.PAX_FORMAT), ("w", tarfile.GNU_FORMAT), ("w:gz", tarfile.PAX_FORMAT)):
        with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode, format=form) as tar:
            for name, kind in (("a", tarfile.REGTYPE), ("é" * 60, tarfile.SYMTYPE), ("b", tarfile.LNKTYPE)):
                info = tarfile.TarInfo(name)
                info.type, info.linkname, info.size = kind, "a", 4 * (name == "a")
                tar.addfile(info, io.BytesIO(b"text"))
        yield buffer.getvalue()[:5120]


MANIFEST = f"Manifest-Version: 1.0\r\nA: {'é' * 40}\r\n c\r\n\r\nName: x\r\nB: c\r\n"
POM = "<project><parent><groupId>g</groupId><version>1</version></parent><artifactId>a</artifactId>%s</project>"
PROPERTY = "<version>${v}</version><properties><v>&oslash;2</v></properties>"
TOKEN = f"1:v1.17.0-3-g9001c69:1.17.0:after:20261225T080000Z:{'9' * 40}"
TYPED = ["{name}[-{variant}]-{describe}", "Linux-x86_64, macos_arm64", "**/[a-z]*.so.?", "75-real;9.0a+PTX", "2.28"]
TEXTS = [
    f"{'a' * 64}  lib.jar\n{'b' * 64} *lib.zip\n",
    "Name: lib\nVersion: 1+x\nRequires-Dist: lib[gpu]; extra == 'all'\n more\n\nAbout",
    f'<!-- pkg {{"stamp":"{TOKEN}","platforms":{{"a":["win-x64"]}}}} -->',
    f"-----BEGIN PGP PRIVATE KEY BLOCK-----\n\nl{'A' * 63}\n=AAAA\n-----END PGP PRIVATE KEY BLOCK-----",
]
PACKAGES = {
    "a-1-py3-none-any.whl": {
        "a-1.dist-info/METADATA": "Name: a\nVersion: 1\n",
        "a-1.dist-info/WHEEL": "Wheel-Version: 1.0\nTag: py2.py3-none-any\n",
        "a-1.dist-info/RECORD": '"a-1.dist-info/WHEEL",sha256=AAAA,41\na-1.dist-info/RECORD,,\n',
    },
    "a-1.jar": {
        "META-INF/MANIFEST.MF": f"{MANIFEST}SHA-256-Digest: AAAA\r\n\r\n",
        "META-INF/A.SF": "SHA-256-Digest-Manifest: AAAA\r\n\r\nName: x\r\nB: c\r\n",
        "META-INF/maven/g/a/pom.xml": POM % "",
    },
    "a.1.0.0.nupkg": {
        "a.nuspec": "<package><metadata><id>a</id><version>1.0.0-rc.1</version><authors>b</authors>"
        "<description>c</description></metadata></package>"
    },
    "a.zip": {"version.txt": "WITH_GPU: ON\nCUDA version: 12.6\nCUDNN version: v9.5\n", "VERSION_NUMBER": "1.0\n"},
}
DESCRIPTIONS = [(package, path) for package, files in PACKAGES.items() for path in files]
TARGETS = {
    **{kind: (binary, lambda kind=kind: binary_seeds(kind)) for kind in ("elf", "macho", "pe", "xcoff")},
    "cuda": (fat_binary, fat_binary_seeds),
    "zip": (archive("input.zip"), zip_seeds),
    "tar": (archive("input.tar"), tar_seeds),
    "jar-manifest": (jar_manifest, lambda: [MANIFEST]),
    "pom": (maven_pom, lambda: [POM % PROPERTY, '<?xml version="1.0" encoding="UTF-8"?>' + POM % ""]),
    "stamp": (stamps, lambda: [TOKEN, "v1.18.0-rc1", "release-2.0.0.Final+build5"]),
    "options": (options, lambda: [chr(index) + text for index, text in enumerate([*TYPED, "exec-stack:*.so"])]),
    "metadata": (metadata, lambda: TEXTS),
    "rules": (rules, lambda: [chr(index) + PACKAGES[name][path] for index, (name, path) in enumerate(DESCRIPTIONS)]),
    **{name: target for targets in MORE_TARGETS for name, target in targets.items()},
}


def main():
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    target, seeds = TARGETS[sys.argv[1]]
    corpus = CACHE / "fuzzing" / sys.argv[1]
    corpus.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(seeds()):
        (corpus / f"seed-{index}").write_bytes(seed.encode() if isinstance(seed, str) else seed)

    def one_input(data):
        with suppress(PkgError):
            target(data)

    flags = [f"-artifact_prefix={corpus}-", "-timeout=10", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], *flags, *sys.argv[2:], str(corpus)], one_input)
    gc.freeze()  # pefile collects garbage after each file that it refuses.
    atheris.Fuzz()


if __name__ == "__main__":
    main()
