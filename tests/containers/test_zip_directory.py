"""The zip reader gives what `zipfile` gives, on zips from several writers, whole and damaged."""

import io
import random
import stat
import struct
import sys
import tracemalloc
import zipfile
import zlib
from pathlib import Path
from unittest import mock

import pytest

from packager.containers.content import CorruptError, open_stream
from packager.containers.listing import Budget, Listing
from packager.containers.spool import Spool
from packager.containers.zip_reader import list_zip
from packager.containers.zip_records import END, END_64, END_64_LOCATOR, END_64_SIGNATURE, END_SIGNATURE
from packager.core.errors import PkgError
from packager.model.blob import Extent
from tests.support.files import write_tree, zip_bytes
from tests.support.tools import run

FILES = {"a.txt": b"text " * 20, "lib/empty": b"", "lib/b.bin": bytes(range(40))}
LAUNCHER = b"#!/bin/sh\nexit\n"
TELLING_VALUES = [b"\0", b"\1", b"\x08", b"\x20", b"\x80", b"\xff", b"\xff" * 4, b"\xff" * 8]


def by_zipfile(method=zipfile.ZIP_DEFLATED, before=b"", comment=b"", backwards=False):
    buffer = io.BytesIO(before)
    with zipfile.ZipFile(buffer, "a") as archive:
        for name, content in (FILES | {"lib/": b"", "é.txt": b"accent"}).items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
        link = zipfile.ZipInfo("link")
        link.create_system, link.external_attr = 3, (stat.S_IFLNK | 0o777) << 16
        archive.writestr(link, "a.txt", method)
        archive.comment = comment
        if backwards:
            archive.filelist.reverse()
    return buffer.getvalue()


def zip64():
    with mock.patch("zipfile.ZIP64_LIMIT", 1):
        return by_zipfile(zipfile.ZIP_STORED)


def by(command):
    def make():
        (write_tree("tree", FILES) / "link").symlink_to("a.txt")
        run(*command.split(), "../made.zip", ".", cwd="tree")
        return Path("made.zip").read_bytes()

    return make


ZIPS = {
    "deflated": by_zipfile,
    "stored": lambda: by_zipfile(zipfile.ZIP_STORED),
    "bzip2": lambda: by_zipfile(zipfile.ZIP_BZIP2),
    "lzma": lambda: by_zipfile(zipfile.ZIP_LZMA),
    "empty": lambda: zip_bytes({}),
    "comment": lambda: by_zipfile(comment=b"a comment"),
    "trailing-bytes": lambda: by_zipfile() + bytes(30),
    "launcher": lambda: LAUNCHER + by_zipfile(),
    "launcher-with-adjusted-offsets": lambda: by_zipfile(before=LAUNCHER),
    "directory-backwards": lambda: by_zipfile(backwards=True),
    "zip64": zip64,
    "zip": by("zip -qry"),
    "zip-with-data-descriptors": by("zip -qr -fd"),
    "zip-with-zip64": by("zip -qry -fz"),
    "7z": by("7z a -tzip -snl"),
    "jar": by("jar cf"),
}


def listed(data):
    Path("in.zip").write_bytes(data)
    listing = Listing("in.zip", "zip", "in.zip", Budget())
    with Spool(Path()) as spool:
        list_zip(Extent("in.zip", 0, len(data)), listing, spool.add_stream)
    listing.close()
    return listing


def ours(data):
    """The content of each file and link, or None if the zip is refused."""
    try:
        listing = listed(data)
        found = [target.encode() for target in listing.links.values()]
        for member in listing.members:
            with open_stream(member.extent, member.size) as stream:
                found.append(content := stream.read())
            if (len(content), zlib.crc32(content)) != (member.size, member.crc):
                return None
    except (PkgError, CorruptError):
        return None
    return sorted(filter(None, found))


def theirs(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        files = [info for info in archive.infolist() if not info.orig_filename.endswith(("/", "\\"))]
        return sorted(filter(None, (read_anyway(archive, info, data) for info in files if info.file_size)))


def read_anyway(archive, info, data):
    """`pkg` takes the name and the flags of a plain file from the directory, and ignores those it has no use for."""
    (length,) = struct.unpack_from("<H", data, info.header_offset + 26)
    name = data[info.header_offset + 30 :][:length]
    archive.fp.getbuffer()[info.header_offset + 7] = 0
    info.orig_filename, info.flag_bits = name.decode("cp437"), 0
    return archive.read(info)


def damaged(data, chance):
    if chance.random() < 0.15:
        cut = chance.randrange(len(data))
        return chance.choice([data[:cut], data[cut:]])
    content = bytearray(data)
    for value in chance.choices([*TELLING_VALUES, chance.randbytes(1)], k=chance.randint(1, 2)):
        offset = chance.randrange(len(content))
        content[offset : offset + len(value)] = value
    return bytes(content)


@pytest.mark.parametrize("make", ZIPS.values(), ids=ZIPS)
def test_what_is_accepted_has_the_content_that_zipfile_reads(make):
    data = make()
    assert ours(data) == theirs(data)
    listing = listed(data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = {name for name in archive.namelist() if not name.endswith("/")}
    assert {*listing.links, *(member.path for member in listing.members)} == names
    chance = random.Random(0)
    for _ in range(200):
        if (found := ours(changed := damaged(data, chance))) is not None:
            try:
                assert found == theirs(changed)
            except zipfile.BadZipFile as error:
                # Only recent versions of `zipfile` check the redundant fields of the Zip64 end records.
                if "zip64 end of central directory" not in str(error).lower():
                    raise


def test_zip64_after_a_launcher():
    assert ours(LAUNCHER + zip64()) == theirs(zip64())


@pytest.mark.parametrize("after", [b"", b" is the signature of the end record"])
def test_a_comment_may_hold_the_end_signature(after):
    assert ours(by_zipfile(comment=END_SIGNATURE + after)) == theirs(by_zipfile())


def test_a_zip64_end_record_may_have_extensible_data():
    data, block = zip64(), struct.pack("<HL", 0x1234, 3) + b"abc"
    locator = len(data) - END.size - END_64_LOCATOR.size
    _, size, *fields = END_64.unpack_from(data, record := locator - END_64.size)
    longer = END_64.pack(END_64_SIGNATURE, size + len(block), *fields) + block
    assert ours(data[:record] + longer + data[locator:]) == theirs(data)


@pytest.mark.parametrize("order", [1, -1], ids=["in-order", "backwards"])
def test_listing_needs_little_memory_beyond_its_result(order):
    entries, buffer = 5000, io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for number in range(entries):
            archive.writestr(f"org/example/Class{number}.class", "")
        archive.filelist = archive.filelist[::order]
    data = buffer.getvalue()
    tracemalloc.start()
    try:
        listing = listed(data)
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(listing.members) == entries
    assert peak - kept < 100 * entries


def test_the_reader_does_not_import_zipfile():
    code = "import sys; sys.modules['zipfile'] = sys.modules['lzma'] = None; import packager.containers.zip_reader"
    run(sys.executable, "-c", code)
