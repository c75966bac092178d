"""The symbols that a PE file imports and exports.

pefile is not used for these, as it truncates long names and stops at the first that it thinks invalid.
"""

from collections.abc import Iterator
from itertools import chain, takewhile
from typing import Literal

import msgspec
from msgspec.structs import replace

from packager.binaries.facts import DamagedBinaryError
from packager.binaries.pe_image import DELAY_IMPORTS, EXPORTS, IMPORTS, PeImage
from packager.binaries.symbols import Exports, Symbols, group_imports

_MOST_LIBRARIES = 8192
_MOST_IMPORTS = 2**20
_HINT_SIZE = 2
_PE32_PLUS = 0x20B


class ImportedDll(msgspec.Struct, frozen=True):
    name: str
    binding: Literal["plain", "delay"]
    table: int
    """The address of its list of imported symbols."""
    base: int = 0
    """What to subtract from the addresses in that list. Visual C++ 6 added the image's base to them."""


def imported_dlls(image: PeImage) -> list[ImportedDll]:
    found = [
        (name, ImportedDll("", "plain", lookup or addresses))
        for name, lookup, _, _, addresses in _descriptors(image, IMPORTS, 5, 3)
    ]
    for name, is_relative, _, _, lookup, *_ in _descriptors(image, DELAY_IMPORTS, 8, 1):
        base = 0 if is_relative or name < image.pe.OPTIONAL_HEADER.ImageBase else image.pe.OPTIONAL_HEADER.ImageBase
        found.append((name - base, ImportedDll("", "delay", lookup and lookup - base, base)))
    names = image.strings(address for address, _ in found)
    return [replace(dll, name=name) for name, (_, dll) in zip(names, found, strict=True)]


def read_symbols(image: PeImage, dlls: list[ImportedDll]) -> Symbols:
    addresses = _export_addresses(image)
    start, size = image.directory(EXPORTS)
    # An export whose address lies inside the export directory is text, which names the symbol that it forwards to.
    forwarding = {ordinal: address for ordinal, address in addresses.items() if start <= address < start + size}
    targets = dict(zip(forwarding, image.symbols(forwarding.values()), strict=True))
    named = ((name, ordinal) for name, ordinal in _named_exports(image) if ordinal in targets) if targets else ()
    return Symbols(
        imports=group_imports(_imports(image, dlls)),
        exports=Exports(chain(exported_names(image), (f"#{ordinal}" for ordinal in addresses))),
        forwarded={name: targets[ordinal] for name, ordinal in named}
        | {f"#{ordinal}": target for ordinal, target in targets.items()},
    )


def exported_names(image: PeImage) -> Iterator[str]:
    return (name for name, _ in _named_exports(image))


def _descriptors(image: PeImage, directory: int, words: int, name_at: int) -> Iterator[tuple[int, ...]]:
    """The descriptors of a table of imports up to the one without a name, each with its name's address first."""
    if not image.has(directory):
        return
    table = image.table(directory)
    for index in range(_MOST_LIBRARIES):
        fields = list(table.unpack(f"<{words}I", 4 * words * index))
        if not (name := fields.pop(name_at)):
            return
        yield name, *fields
    raise DamagedBinaryError("its table of imports has no end")


def _imports(image: PeImage, dlls: list[ImportedDll]) -> Iterator[tuple[str, str, None]]:
    layout, size = ("<Q", 8) if image.pe.OPTIONAL_HEADER.Magic == _PE32_PLUS else ("<I", 4)
    by_ordinal = 1 << 8 * size - 1
    by_name: list[tuple[int, str]] = []
    left = _MOST_IMPORTS
    for dll in (dll for dll in dlls if dll.table):
        table = image.at(dll.table)
        whole = table.part(0, table.size - table.size % size, "a list of imports")
        for (entry,) in takewhile(any, whole.records(layout)):
            if (left := left - 1) < 0:
                raise DamagedBinaryError("its lists of imports have no end")
            if entry & by_ordinal:
                yield f"#{entry & 0xFFFF}", dll.name, None
            else:
                by_name.append((entry - dll.base + _HINT_SIZE, dll.name))
    by_name.sort()
    for name, (_, library) in zip(image.symbols(address for address, _ in by_name), by_name, strict=True):
        yield name, library, None


def _export_addresses(image: PeImage) -> dict[int, int]:
    """The address of each export, by its ordinal."""
    if not image.has(EXPORTS):
        return {}
    first, count, address = image.table(EXPORTS).unpack("<II4xI", 16)
    table = image.at(address).part(0, 4 * count, "the table of exports").records("<I") if count else ()
    return {ordinal: address for ordinal, (address,) in enumerate(table, first) if address}


def _named_exports(image: PeImage) -> Iterator[tuple[str, int]]:
    """The name and the ordinal of each export that has a name."""
    if not image.has(EXPORTS):
        return iter(())
    first, count, names_at, indexes_at = image.table(EXPORTS).unpack("<I4xI4xII", 16)
    if not count:
        return iter(())
    names = image.at(names_at).part(0, 4 * count, "the table of exports").records("<I")
    indexes = image.at(indexes_at).part(0, 2 * count, "the table of exports").records("<H")
    return zip(image.symbols(name for (name,) in names), (first + index for (index,) in indexes), strict=True)
