"""The names under which the JVM looks for a native method's function, as the JNI specification gives them."""

import re
from functools import cached_property

import msgspec

from packager.core.platforms import Platform
from packager.core.regex import Regex

_ESCAPES = {"/": "_", "_": "_1", ";": "_2", "[": "_3"}
_PARAMETER = Regex(r"\[*(?:L[^;]*;|[A-Z])")
_PRIMITIVES = dict(zip("BCDFIJSZ", ["byte", "char", "double", "float", "int", "long", "short", "boolean"], strict=True))
_STDCALL_PLATFORM = Platform("win", "x86")


class JniMethod(msgspec.Struct, frozen=True, order=True, dict=True):
    class_name: str
    """As the JVM writes it: `com/example/Outer$Inner`."""
    name: str
    descriptor: str

    def __str__(self) -> str:
        return f"{self.class_name.replace('/', '.')}.{self.name}({', '.join(map(_type_name, self._parameters))})"

    @cached_property
    def short_name(self) -> str:
        return f"Java_{mangle(self.class_name)}_{mangle(self.name)}"

    @cached_property
    def long_name(self) -> str:
        """The name with the parameter types, which overloaded methods need. The JVM tries it for every method."""
        return f"{self.short_name}__{mangle(''.join(self._parameters))}"

    def function_names(self, platform: Platform) -> tuple[str, ...]:
        """Every name that the JVM tries. On 32-bit Windows that includes the `__stdcall` form, `_name@bytes`."""
        plain = self.short_name, self.long_name
        if platform != _STDCALL_PLATFORM:
            return plain
        # Each function first takes the `JNIEnv`, and the object or the class.
        size = 8 + sum(8 if each in ("J", "D") else 4 for each in self._parameters)
        return *(f"_{name}@{size}" for name in plain), *plain

    @cached_property
    def _parameters(self) -> list[str]:
        parameters, offset = [], 1
        while match := _PARAMETER.compiled.match(self.descriptor, offset):
            parameters.append(match[0])
            offset = match.end()
        return parameters


def mangle(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", lambda match: _escape(match[0]), name)


def _escape(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    return "".join(f"_0{unit}" for unit in character.encode("utf-16-be").hex(" ", 2).split())


def _type_name(descriptor: str) -> str:
    element = descriptor.lstrip("[")
    name = _PRIMITIVES.get(element) or element[1:-1].rpartition("/")[2]
    return name + "[]" * (len(descriptor) - len(element))
