"""What a .NET assembly says of itself in its attributes. The metadata's format is in ECMA-335, partition II."""

from collections.abc import Iterator

import pefile

from packager.binaries.facts import Assembly, DamagedBinaryError
from packager.binaries.pe_image import DOTNET, PeImage
from packager.binaries.region import Region

_MODULE, _TYPE_REF, _TYPE_DEF, _FIELD, _METHOD, _PARAMETER, _MEMBER_REF, _ATTRIBUTE = 0, 1, 2, 4, 6, 8, 10, 12
_PROPERTY, _MODULE_REF, _TYPE_SPEC, _ASSEMBLY_REF = 23, 26, 27, 35
_MAY_HAVE_ATTRIBUTES = (0, 1, 2, 4, 6, 8, 9, 10, 14, 17, 20, 23, 26, 27, 32, 35, 38, 39, 40, 42, 43, 44)
_THE_ASSEMBLY = 1 << 5 | 14
"""An attribute's parent, as a coded index: the first row of the `Assembly` table."""
_MOST_STREAMS = 16
_MOST_ATTRIBUTES = 4096


def read_assembly(image: PeImage) -> Assembly:
    """Obfuscators garble metadata in ways that .NET accepts, so what cannot be read is unknown, and no damage."""
    try:
        attributes = dict(_Metadata(image).assembly_attributes())
        framework, system = (attributes.get(f"Target{name}Attribute") for name in ("Framework", "Platform"))
        return Assembly(
            framework=_first_argument(framework) if framework else None,
            system=_first_argument(system) if system else None,
            is_reference="ReferenceAssemblyAttribute" in attributes,
        )
    except (DamagedBinaryError, KeyError, pefile.PEFormatError):
        return Assembly()


def _first_argument(blob: Region) -> str:
    """The short string that an attribute's value starts with, after the blob's length and two bytes of prolog."""
    start = (1 if blob.unpack("B", 0)[0] < 0x80 else 2) + 2
    return blob.read(start + 1, blob.unpack("B", start)[0]).decode(errors="replace")


class _Metadata:
    def __init__(self, image: PeImage) -> None:
        streams = dict(_streams(image.at(image.table(DOTNET).unpack("<I", 8)[0])))
        self._strings, self._blobs, self._tables = streams["#Strings"], streams["#Blob"], streams["#~"]
        wide_heaps, present = self._tables.unpack("<6xBxQ", 0)
        numbers = [number for number in range(64) if present >> number & 1]
        self._rows = dict(zip(numbers, self._tables.unpack(f"<{len(numbers)}I", 24), strict=True))
        self._columns = self._first_tables(*(4 if wide_heaps & bit else 2 for bit in (1, 2, 4)))
        self._starts = [24 + 4 * len(numbers)]
        for number, columns in enumerate(self._columns):
            self._starts.append(self._starts[-1] + self._rows.get(number, 0) * sum(columns))

    def assembly_attributes(self) -> Iterator[tuple[str, Region]]:
        """The name and the value of each attribute whose type is in another assembly."""
        for number in range(1, min(self._rows.get(_ATTRIBUTE, 0), _MOST_ATTRIBUTES) + 1):
            parent, constructor, value = self._row(_ATTRIBUTE, number)
            if parent > _THE_ASSEMBLY:  # The table is sorted by parent.
                return
            if parent == _THE_ASSEMBLY and constructor & 7 == 3:  # A row of `MemberRef`.
                owner = self._row(_MEMBER_REF, constructor >> 3)[0]
                if owner & 7 == 1:  # A row of `TypeRef`.
                    yield self._strings.string(self._row(_TYPE_REF, owner >> 3)[1]), self._blobs.after(value)

    def _first_tables(self, string: int, guid: int, blob: int) -> list[tuple[int, ...]]:
        """The width of each column of the tables up to that of the attributes."""
        field, method, parameter = self._index(0, _FIELD), self._index(0, _METHOD), self._index(0, _PARAMETER)
        any_type = self._index(2, _TYPE_DEF, _TYPE_REF, _TYPE_SPEC)
        return [
            (2, string, guid, guid, guid),  # Module
            (self._index(2, _MODULE, _MODULE_REF, _ASSEMBLY_REF, _TYPE_REF), string, string),  # TypeRef
            (4, string, string, any_type, field, method),  # TypeDef
            (field,),  # FieldPtr
            (2, string, blob),  # Field
            (method,),  # MethodPtr
            (4, 2, 2, string, blob, parameter),  # MethodDef
            (parameter,),  # ParamPtr
            (2, 2, string),  # Param
            (self._index(0, _TYPE_DEF), any_type),  # InterfaceImpl
            (self._index(3, _TYPE_DEF, _TYPE_REF, _MODULE_REF, _METHOD, _TYPE_SPEC), string, blob),  # MemberRef
            (2, self._index(2, _FIELD, _PARAMETER, _PROPERTY), blob),  # Constant
            (self._index(5, *_MAY_HAVE_ATTRIBUTES), self._index(3, _METHOD, _MEMBER_REF), blob),  # CustomAttribute
        ]

    def _index(self, tag_bits: int, *tables: int) -> int:
        """The width of an index into one of these tables, whose lowest bits say which."""
        return 2 if max(self._rows.get(table, 0) for table in tables) < 1 << (16 - tag_bits) else 4

    def _row(self, table: int, number: int) -> tuple[int, ...]:
        columns = self._columns[table]
        layout = "".join("H" if width == 2 else "I" for width in columns)
        return self._tables.unpack(f"<{layout}", self._starts[table] + (number - 1) * sum(columns))


def _streams(root: Region) -> Iterator[tuple[str, Region]]:
    position = 16 + root.unpack("<I", 12)[0]  # After the runtime's version, whose length this is.
    (count,) = root.unpack("<2xH", position)
    position += 4
    for _ in range(min(count, _MOST_STREAMS)):
        offset, size = root.unpack("<II", position)
        name = root.string(position + 8)
        position += 8 + (len(name) + 4) // 4 * 4
        yield name, root.part(offset, size, "a metadata stream")
