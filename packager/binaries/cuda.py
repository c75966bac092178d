"""Read the GPU architectures from a section of CUDA fat binaries.

The format has no public specification, so data that does not parse sets `Cuda.unknown` instead of raising.
"""

from collections.abc import Iterator
from itertools import islice

from packager.binaries.facts import Cuda, DamagedBinaryError, architecture_key
from packager.binaries.region import Region

_MAGIC = 0xBA55ED50
_CONTAINER = "<IHHQ"  # magic, version, size of this header, size of the entries
_ENTRY = "<H2xIQ12xI8xQ"  # kind, size of this header, size of the payload, architecture, flags
_CONTAINER_SIZE, _ENTRY_SIZE = 16, 48
_KINDS = {1: "compute", 2: "sm"}
_SUFFIXES = {0x100000: "a", 0x200000: "f"}
_MAX_ENTRIES = 1024

Target = tuple[str, str]
"""A kind of GPU code and its architecture, such as `("sm", "90a")`."""


def read_cuda(section: Region) -> Cuda | None:
    """The architectures that the section has code for, or None if it has no GPU code.

    A section holds roughly one container per source file, and each container has one entry per architecture.
    """
    sources: set[frozenset[Target]] = set()
    unknown = False
    try:
        for container in _containers(section):
            sources.add(frozenset(islice(_targets(container), _MAX_ENTRIES)))
    except DamagedBinaryError:
        unknown = True
    sources.discard(frozenset())
    targets = sorted(frozenset().union(*sources), key=lambda target: (architecture_key(target[1]), target))
    if not targets and not unknown:
        return None
    return Cuda(
        sass=tuple(number for kind, number in targets if kind == "sm"),
        ptx=tuple(number for kind, number in targets if kind == "compute"),
        partial=tuple("_".join(target) for target in targets if any(target not in source for source in sources)),
        unknown=unknown,
    )


def _containers(section: Region) -> Iterator[Region]:
    offset = 0
    while ahead := section.peek(offset, 512):
        if padding := len(ahead) - len(ahead.lstrip(b"\0")):
            offset += padding
            continue
        magic, version, header_size, size = section.unpack(_CONTAINER, offset)
        if (magic, version) != (_MAGIC, 1) or header_size < _CONTAINER_SIZE:
            raise DamagedBinaryError("not a fat binary")
        yield section.part(offset + header_size, size, "a fat binary")
        offset += header_size + size


def _targets(container: Region) -> Iterator[Target]:
    offset = 0
    while offset < container.size:
        kind, header_size, size, number, flags = container.unpack(_ENTRY, offset)
        offset += container.part(offset, header_size + size, "an entry").size
        if header_size < _ENTRY_SIZE or (kind in _KINDS and not 10 <= number < 1000):
            raise DamagedBinaryError("not an entry of a fat binary")
        if kind in _KINDS:
            yield _KINDS[kind], str(number) + next((letter for bit, letter in _SUFFIXES.items() if flags & bit), "")
