"""Remove names from an ELF file's dynamic string table and add others, while every remaining name keeps its offset."""

from array import array
from collections.abc import Iterable

from packager.editing.elf_image import ElfImage, Table


class StringTable:
    def __init__(self, image: ElfImage, address: int, size: int) -> None:
        offset = image.offset_of(address)
        # Very old versions of GNU ld leave the names of symbol versions out of DT_STRSZ.
        size = max([size, *(section.filesz for section in image.sections if section.offset == offset)])
        self._image = image
        self._names = image.region.part(offset, size, "the dynamic string table")
        self._gaps: list[range] = []
        self._appended = b""

    def __getitem__(self, offset: int) -> str:
        return self._names.string(offset)

    def erase(self, offsets: Iterable[int], in_use: Iterable[int]) -> None:
        """Zero the names at `offsets`, as far as no name in use shares their bytes, and keep the space for new ones.

        Linkers store a name that is the tail of another only once: the symbol `lib` may be the end of `/build/lib`.
        """
        used = array("Q", in_use)
        self._names.read(max(used, default=0), 1, "a name")  # One beyond the table would be lost when the table moves.
        for start in sorted(offsets):
            if start and self._names.read(start - 1, 1) == b"\0":
                end = self._end_of_name(start)
                self._gaps.append(range(start, min((each for each in used if start <= each < end), default=end)))
        for gap in self._gaps:
            self._image.zero(self._names.start + gap.start, self._names.start + gap.stop)

    def add(self, name: str) -> int:
        """Put a name into the first gap that holds it, or else after the table, and return its offset."""
        content = name.encode(errors="surrogateescape") + b"\0"
        for index, gap in enumerate(self._gaps):
            if len(content) <= len(gap):
                self._image.write(self._names.start + gap.start, content)
                self._gaps[index] = gap[len(content) :]
                return gap.start
        self._appended += content
        return self.size - len(content)

    @property
    def size(self) -> int:
        return self._names.size + len(self._appended)

    @property
    def outgrown(self) -> Table | None:
        return Table(self._names.start, self._names.size, growth=len(self._appended)) if self._appended else None

    def write_appended_names(self, address: int) -> None:
        """Complete the table, which by now has moved to `address`."""
        self._image.write(self._image.offset_of(address) + self._names.size, self._appended)

    def _end_of_name(self, start: int) -> int:
        """The offset after its NUL."""
        rest = enumerate(self._names.after(start).records("B"), start + 1)
        return next((end for end, (byte,) in rest if not byte), self._names.size)
