"""Change the names in an ELF file's dynamic section: its search path, its SONAME and its imports."""

import struct
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile

from packager.binaries.elf_tables import ElfTables
from packager.editing.edits import CannotEditError, Edits
from packager.editing.elf_image import PT_DYNAMIC, ElfImage, Table
from packager.editing.elf_strings import StringTable

_DT_NEEDED, _DT_HASH, _DT_STRTAB, _DT_SYMTAB, _DT_STRSZ, _DT_SONAME, _DT_RPATH, _DT_RUNPATH = 1, 4, 5, 6, 10, 14, 15, 29
_DT_GNU_HASH, _DT_CONFIG, _DT_DEPAUDIT, _DT_AUDIT = 0x6FFFFEF5, 0x6FFFFEFA, 0x6FFFFEFB, 0x6FFFFEFC
_DT_VERSYM, _DT_RELACOUNT, _DT_RELCOUNT = 0x6FFFFFF0, 0x6FFFFFF9, 0x6FFFFFFA
_DT_VERDEF, _DT_VERNEED, _DT_AUXILIARY, _DT_FILTER = 0x6FFFFFFC, 0x6FFFFFFE, 0x7FFFFFFD, 0x7FFFFFFF
_IMPORT_TAGS = (_DT_NEEDED, _DT_AUXILIARY, _DT_FILTER)
_NAME_TAGS = (*_IMPORT_TAGS, _DT_SONAME, _DT_RPATH, _DT_RUNPATH, _DT_CONFIG, _DT_DEPAUDIT, _DT_AUDIT)
_MOVABLE_TABLE_TAGS = (_DT_HASH, _DT_GNU_HASH, _DT_STRTAB, _DT_SYMTAB, _DT_VERSYM, _DT_VERDEF, _DT_VERNEED)
# The positions of fields in the records of symbol versions, which are the same for 32 and 64 bits.
_VN_FILE, _VN_AUX, _VN_NEXT, _VNA_NAME, _VNA_NEXT = 4, 8, 12, 8, 12
_VD_AUX, _VD_NEXT, _VDA_NAME, _VDA_NEXT = 12, 16, 0, 4


@dataclass(slots=True)
class _Entry:
    tag: int
    value: int


class DynamicSection:
    """Use it in three steps: `edit`, then move the `outgrown_tables`, then `write`."""

    def __init__(self, image: ElfImage) -> None:
        self._image = image
        self._entry_size = 2 * image.word_size
        self._entries: list[_Entry] = []
        self._segment = next(iter(image.segments_of(PT_DYNAMIC)), None)
        if self._segment:
            content = image.region.part(self._segment.offset, self._capacity * self._entry_size, "the dynamic section")
            self._entries = [_Entry(*row) for row in takewhile(lambda row: row[0], content.records(image.layout("NN")))]
        self._values = {entry.tag: entry.value for entry in self._entries}
        """The value of each tag before the edit."""
        self._strings = None
        if self._values.keys() >= {_DT_STRTAB, _DT_STRSZ}:
            self._strings = StringTable(image, self._values[_DT_STRTAB], self._values[_DT_STRSZ])

    def edit(self, edits: Edits) -> None:
        if not (strings := self._strings):
            if edits.search_paths or edits.soname is not None or edits.imports:
                raise CannotEditError("it is linked statically, so it has no names to change", "leave it out")
            return
        old_offsets = self._name_offsets()
        entries = self._entries_to_name(edits, strings)
        # glibc aborts if `.gnu.version_r` names a library that is not among the imports.
        fields = {
            need + _VN_FILE: edits.imports[name]
            for need in self._version_records(_DT_VERNEED, _VN_NEXT)
            if (name := strings[self._word_at(need + _VN_FILE)]) in edits.imports
        }
        strings.erase(old_offsets - self._name_offsets(), in_use=self._offsets_in_use(except_in=fields))
        names = dict.fromkeys([*(name for _, name in entries), *fields.values()])
        offsets = {name: strings.add(name) for name in names}
        for entry, name in entries:
            entry.value = offsets[name]
        for field, name in fields.items():
            self._image.pack("I", field, offsets[name])
        self._drop_hint_for_room()

    def outgrown_tables(self) -> list[Table]:
        """The dynamic section and the string table, if they no longer fit where they are."""
        tables = []
        if self._segment and len(self._entries) >= self._capacity:
            missing = (len(self._entries) + 1) * self._entry_size - self._segment.filesz
            tables.append(Table(self._segment.offset, self._segment.filesz, growth=missing))
        if self._strings and self._strings.outgrown:
            tables.append(self._strings.outgrown)
        return tables

    def write(self, new_addresses: Mapping[int, int]) -> None:
        """Write the entries and the appended names. `new_addresses` has the tables that moved, by their old address."""
        if not self._segment or not self._strings:
            return
        for entry in self._entries:
            if entry.tag in _MOVABLE_TABLE_TAGS:
                entry.value = new_addresses.get(entry.value, entry.value)
            if entry.tag == _DT_STRTAB:
                self._strings.write_appended_names(entry.value)
            if entry.tag == _DT_STRSZ and self._strings.outgrown:
                entry.value = self._strings.size
        content = b"".join(struct.pack(self._image.layout("NN"), entry.tag, entry.value) for entry in self._entries)
        self._image.write(self._segment.offset, content.ljust(self._capacity * self._entry_size, b"\0"))

    @property
    def _capacity(self) -> int:
        """How many entries there is room for, counting the closing DT_NULL."""
        return self._segment.filesz // self._entry_size if self._segment else 0

    def _entries_to_name(self, edits: Edits, strings: StringTable) -> list[tuple[_Entry, str]]:
        """Add and remove entries, and return those that get a new name. Until then they have the empty one."""
        renamed = []
        for entry in self._entries:
            if entry.tag in _IMPORT_TAGS and (name := strings[entry.value]) in edits.imports:
                renamed.append((entry, edits.imports[name]))
                entry.value = 0
        if edits.soname is not None:
            renamed.append((self._only_entry(_DT_SONAME), edits.soname))
        if edits.search_paths:
            tag, other = (_DT_RPATH, _DT_RUNPATH) if edits.search_paths_inherited else (_DT_RUNPATH, _DT_RPATH)
            renamed.append((self._only_entry(tag, other), ":".join(edits.search_paths)))
        elif edits.search_paths is not None:
            self._remove(_DT_RPATH, _DT_RUNPATH)
        return renamed

    def _only_entry(self, tag: int, *alternatives: int) -> _Entry:
        """One entry with `tag`, in place of all that have any of these tags."""
        tags = (tag, *alternatives)
        index = next((index for index, entry in enumerate(self._entries) if entry.tag in tags), len(self._entries))
        self._remove(*tags)
        self._entries.insert(index, _Entry(tag, 0))
        return self._entries[index]

    def _remove(self, *tags: int) -> None:
        self._entries = [entry for entry in self._entries if entry.tag not in tags]

    def _drop_hint_for_room(self) -> None:
        """Give up the count of relative relocations if that makes the entries fit. lld leaves no spare entry.

        The count only lets the loader take a shortcut, whereas a dynamic section that moves is no longer under RELRO.
        """
        if len(self._entries) == self._capacity:
            self._remove(_DT_RELACOUNT, _DT_RELCOUNT)

    def _name_offsets(self) -> set[int]:
        return {entry.value for entry in self._entries if entry.tag in _NAME_TAGS}

    def _offsets_in_use(self, except_in: Container[int]) -> Iterator[int]:
        """Every reference to the string table, apart from those in the given fields of the symbol versions."""
        yield from self._name_offsets()
        yield from (name for name, *_ in ElfTables(self._image.region).symbols())
        yield from (self._word_at(field) for field in self._version_name_fields() if field not in except_in)

    def _version_name_fields(self) -> Iterator[int]:
        """The file offset of each field of the symbol versions that refers to the string table."""
        for need in self._version_records(_DT_VERNEED, _VN_NEXT):
            yield need + _VN_FILE
            yield from (aux + _VNA_NAME for aux in self._chain(need + self._word_at(need + _VN_AUX), _VNA_NEXT))
        for each in self._version_records(_DT_VERDEF, _VD_NEXT):
            yield from (aux + _VDA_NAME for aux in self._chain(each + self._word_at(each + _VD_AUX), _VDA_NEXT))

    def _version_records(self, tag: int, link: int) -> Iterator[int]:
        return self._chain(self._image.offset_of(self._values[tag]), link) if tag in self._values else iter(())

    def _chain(self, record: int, link: int) -> Iterator[int]:
        """The file offsets of a list of records, each of which has the distance to the next at `link`."""
        yield record
        while distance := self._word_at(record + link):
            record += distance
            yield record

    def _word_at(self, offset: int) -> int:
        return int(self._image.region.unpack(self._image.layout("I"), offset)[0])
