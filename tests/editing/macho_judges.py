"""Judge Mach-O files without `pkg`'s own readers: by LLVM's tools, and by hashing each page again."""

import hashlib
import re
import struct
from pathlib import Path
from typing import NamedTuple

from tests.support.files import as_bytes
from tests.support.tools import llvm

_ALGORITHMS = {1: "sha1", 2: "sha256", 3: "sha256", 4: "sha384"}


class Directory(NamedTuple):
    """A code directory, by its offset in the slice."""

    start: int
    identifier: bytes
    flags: int
    page_size: int
    stale_pages: list[int]


def lipo(*files):
    """What `llvm-lipo -create` makes of these files."""
    names = [f"lipo-input-{index}" for index in range(len(files))]
    for name, file in zip(names, files, strict=True):
        Path(name).write_bytes(as_bytes(file))
    llvm("llvm-lipo", "-create", *names, "-output", "lipo-output")
    return Path("lipo-output").read_bytes()


def thin_slices(content):
    if not content.startswith(b"\xca\xfe\xba\xbe"):
        return [content]
    rows = (struct.unpack_from(">8xII", content, 8 + 20 * index) for index in range(content[7]))
    return [content[offset : offset + size] for offset, size in rows]


def listing(thin):
    """The header and each load command, as `llvm-objdump` prints them. It fails on a malformed file."""
    Path("listed").write_bytes(thin)
    result = llvm("llvm-objdump", "--macho", "--private-headers", "listed")
    assert not result.stderr
    return re.split(r"Load command \d+\n", result.stdout)


def names(commands, kind):
    """The name or path in each command whose kind matches a pattern."""
    chosen = (command for command in commands if re.match(rf"\s*cmd (?:{kind})\n", command))
    return [re.search(r"(?:name|path) (.*) \(offset", command)[1] for command in chosen]


def imports(commands):
    return names(commands, r"LC_(?!ID_)\w+_DYLIB")


def signature_range(commands):
    for command in commands:
        if "LC_CODE_SIGNATURE" in command:
            start, size = map(int, re.findall(r"data(?:off|size) (\d+)", command))
            return range(start, start + size)
    return None


def code_directories(thin, commands):
    if not (signature := signature_range(commands)):
        return []
    (count,) = struct.unpack_from(">I", thin, signature.start + 8)
    starts = (signature.start + struct.unpack_from(">I", thin, signature.start + 16 + 8 * n)[0] for n in range(count))
    return [_directory(thin, start) for start in starts if thin[start : start + 4] == b"\xfa\xde\x0c\x02"]


def _directory(thin, start):
    flags, hashes, identifier, _, pages, limit, size, kind, _, bits = struct.unpack_from(">6I4B", thin, start + 12)
    stale = []
    for page in range(pages):
        digest = hashlib.new(_ALGORITHMS[kind], thin[page << bits : min((page + 1) << bits, limit)]).digest()
        if not thin.startswith(digest[:size], start + hashes + page * size):
            stale.append(page)
    return Directory(start, thin[start + identifier : thin.index(0, start + identifier)], flags, 1 << bits, stale)
