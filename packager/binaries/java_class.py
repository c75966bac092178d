"""Facts from a Java class file: its version and its native methods.

A JAR may have tens of thousands of classes, and few have a native method. So the constant pool is first only skipped,
and it is decoded for those few.
"""

import functools
import re
import struct
from collections.abc import Iterator

import msgspec

from packager.core.regex import Regex

LARGEST_CLASS = 16 * 2**20

_MAGIC = Regex(rb"\xca\xfe\xba\xbe..\0[\x2d-\xff]", re.DOTALL)
_POOL_START = 10
_RUN, _LONG_STRING = 8, 128
_UTF8, _LONG, _DOUBLE, _CLASS, _STRING, _NAME_AND_TYPE = 1, 5, 6, 7, 8, 12
# The size of each kind of constant but `_UTF8`, with its tag.
_CONSTANT_SIZES = {
    **dict.fromkeys((_CLASS, _STRING, 16, 19, 20), 3),
    15: 4,
    **dict.fromkeys((3, 4, 9, 10, 11, _NAME_AND_TYPE, 17, 18), 5),
    **dict.fromkeys((_LONG, _DOUBLE), 9),
}
_PRIVATE, _NATIVE = 0x2, 0x100
_METHOD_DESCRIPTOR = Regex(r"\((?:\[*+(?:[BCDFIJSZ]|L[^;]++;))*+\).+", re.DOTALL)
_LIBRARY_OR_PATH = Regex(r"[\w./+-]{1,200}")

_U2, _U4, _MEMBER = (struct.Struct(layout).unpack_from for layout in (">H", ">I", ">4H"))


class NativeMethod(msgspec.Struct, frozen=True):
    name: str
    descriptor: str
    """Its parameter and result types, such as `(I[Ljava/lang/String;)V`."""
    is_unused: bool = False
    """It is private, and its class never calls it."""


class JavaClass(msgspec.Struct, frozen=True, kw_only=True):
    """Only `version` is set for a class without native methods."""

    version: int
    """The major version of the class file format, such as 55 for Java 11."""
    name: str = ""
    """As the JVM writes it: `com/example/Outer$Inner`."""
    native_methods: tuple[NativeMethod, ...] = ()
    uses_jna: bool = False
    """It refers to JNA's `Native`, whose direct mapping binds native methods to plain C functions."""
    strings: tuple[str, ...] = ()
    """Its string constants that could be a library's name or path."""
    damage: str | None = None
    """Why its methods could not be read."""


def is_class_file(head: bytes) -> bool:
    return _MAGIC.match(head) is not None


def read_class(content: bytes) -> JavaClass:
    """Read a file for which `is_class_file` is true. Of one over `LARGEST_CLASS`, only the start need be given."""
    version = content[7]
    try:
        pool_end = _skip_constants(content)
        natives = _find_native_methods(content, pool_end)
        return _describe(content, pool_end, natives) if natives else _plain_class(version)
    except (IndexError, KeyError, ValueError, struct.error):
        return JavaClass(version=version, damage="it is cut short, garbled or too large")


@functools.cache
def _plain_class(version: int) -> JavaClass:
    return JavaClass(version=version)


@functools.cache
def _run_of_constants() -> re.Pattern[bytes]:
    """A pattern for a fixed number of constants, which skips them several times faster than a loop does.

    It leaves out the two kinds that take two slots in the pool, and long strings, which make it slow to compile.
    """
    by_length = b"|".join(b"\\x%02x.{%d}" % (length, length) for length in range(_LONG_STRING))
    constant = rb"\x01\0(?:%b)|[\x09-\x0c\x03\x04\x11\x12]....|[\x07\x08\x10\x13\x14]..|\x0f..." % by_length
    return re.compile(rb"(?:%b){%d}+" % (constant, _RUN), re.DOTALL)


def _skip_constants(content: bytes) -> int:
    """The offset at which the constant pool ends."""
    offset, left, pattern = _POOL_START, _U2(content, 8)[0] - 1, _run_of_constants()
    while left > 0:
        while left >= _RUN and (run := pattern.match(content, offset)):
            offset, left = run.end(), left - _RUN
        for _ in range(_RUN):
            if left > 0:
                offset, slots = _next_constant(content, offset)
                left -= slots
    return offset


def _next_constant(content: bytes, offset: int) -> tuple[int, int]:
    """The offset after the constant at `offset`, and the number of slots that it takes in the pool."""
    if (tag := content[offset]) == _UTF8:
        return offset + 3 + _U2(content, offset + 1)[0], 1
    return offset + _CONSTANT_SIZES[tag], 2 if tag in (_LONG, _DOUBLE) else 1


def _find_native_methods(content: bytes, pool_end: int) -> list[tuple[int, int, int]]:
    """The access flags of each native method, and the pool indexes of its name and its descriptor."""
    offset = pool_end + 8 + 2 * _U2(content, pool_end + 6)[0]  # After the flags, the class, its base and interfaces.
    natives = []
    for are_methods in (False, True):  # The fields come first, in the same form.
        (members,) = _U2(content, offset)
        offset += 2
        for _ in range(members):
            flags, name, descriptor, attributes = _MEMBER(content, offset)
            offset += 8
            while attributes:
                offset += 6 + _U4(content, offset + 2)[0]
                attributes -= 1
            if flags & _NATIVE and are_methods:
                natives.append((flags, name, descriptor))
    _U2(content, offset)  # Raises if the last method runs past the end.
    return natives


def _describe(content: bytes, pool_end: int, natives: list[tuple[int, int, int]]) -> JavaClass:
    pool = dict(_constants(content, pool_end))
    texts = {index: _decode(each[3:]) for index, each in pool.items() if each[0] == _UTF8}
    descriptors = {descriptor for _, _, descriptor in natives}
    if not all(_METHOD_DESCRIPTOR.fullmatch(texts[index]) for index in descriptors):
        raise ValueError("a method's descriptor is invalid")
    referenced = {struct.unpack(">xHH", each) for each in pool.values() if each[0] == _NAME_AND_TYPE}

    def texts_of(tag: int) -> Iterator[str]:
        return (texts[_U2(each, 1)[0]] for each in pool.values() if each[0] == tag)

    class_name = texts[_U2(pool[_U2(content, pool_end + 2)[0]], 1)[0]]
    return JavaClass(
        version=content[7],
        name=class_name,
        native_methods=tuple(
            NativeMethod(
                texts[name], texts[descriptor], bool(flags & _PRIVATE) and (name, descriptor) not in referenced
            )
            for flags, name, descriptor in natives
        ),
        uses_jna=any(name.endswith("/jna/Native") and name != class_name for name in texts_of(_CLASS)),
        strings=tuple(filter(_LIBRARY_OR_PATH.fullmatch, texts_of(_STRING))),
    )


def _constants(content: bytes, pool_end: int) -> Iterator[tuple[int, bytes]]:
    """The index and the bytes of each constant."""
    index, offset = 1, _POOL_START
    while offset < pool_end:
        end, slots = _next_constant(content, offset)
        yield index, content[offset:end]
        index, offset = index + slots, end


def _decode(text: bytes) -> str:
    """Decode Java's modified UTF-8, which has two bytes for NUL and encodes each half of a surrogate pair by itself."""
    if text.isascii():
        return text.decode()
    halves = text.replace(b"\xc0\x80", b"\0").decode(errors="surrogatepass")
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
