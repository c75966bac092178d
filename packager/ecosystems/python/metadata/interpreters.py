"""The Pythons that a wheel's tags promise, and the one that a module's or a library's name stands for."""

import re
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from packager.core.regex import Regex
from packager.ecosystems.python.metadata.names import Tags

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

CPYTHON = "CPython"
_MINORS = range(40)
"""Stands for every Python 3, future ones too."""
_IMPLEMENTATIONS = {"cp": CPYTHON, "cpython": CPYTHON, "pp": "PyPy", "pypy": "PyPy", "graalpy": "GraalPy"}
_PYTHON_TAG = Regex(r"(?P<name>py|cp|pp|graalpy)(?P<major>[23])(?P<minor>\d{1,2})?")
MODULE_SUFFIX = Regex(
    r"\.(?P<name>cpython|cp|pypy|graalpy)(?:-|\d+-|(?=3))3(?P<minor>\d{1,2})(?P<flags>[a-z]*)"
    r"(?:-[^./]+)?\.(?:so|pyd)$",
    re.IGNORECASE,
)
# auditwheel and delvewheel append a hash to the name of a library that they copy into a wheel.
_CPYTHON_LIBRARIES = (
    r"(?:lib)?python(?P<major>[23])\.?(?P<minor>\d{1,2})(?P<flags>[dmtu]*)(?:_d)?(?:-[0-9a-f]{8,})?"
    r"\.(?:dll|dylib|so(?:\.\d+)*)",
    r"Python3?(?P<flags>T?)\.framework/Versions/(?P<major>[23])\.(?P<minor>\d{1,2})/Python3?T?",
)
_STABLE_LIBRARY = Regex(r"(?:^|/)(?:python3(t?)\.dll|libpython3(t?)\.so)$", re.IGNORECASE)


class Interpreter(NamedTuple):
    """One build of Python, as far as it decides which extension modules work."""

    version: tuple[int, int]
    is_free_threaded: bool = False
    implementation: str = CPYTHON

    def __str__(self) -> str:
        name = "Python" if self.implementation == CPYTHON else self.implementation
        return f"{'free-threaded ' * self.is_free_threaded}{name} {self.version[0]}.{self.version[1]}"


def promised_interpreters(tags: Tags, requires_python: str = "") -> list[Interpreter]:
    """The Pythons 3 for which installers pick a wheel, oldest first.

    A tag without an ABI counts as one for CPython with the GIL, although installers pick it for other builds too.
    """
    found: set[Interpreter] = set()
    for python, abi in product(tags.python.split("."), tags.abi.split(".")):
        if not (tag := _PYTHON_TAG.fullmatch(python)) or tag["major"] != "3":
            continue
        first = int(tag["minor"] or 0)
        is_open = tag["name"] == "py" or not tag["minor"] or abi.startswith("abi3")
        is_free_threaded = re.fullmatch(r"abi3t|cp3\d+d?td?", abi) is not None
        implementation = _IMPLEMENTATIONS.get(tag["name"], CPYTHON)
        minors = _MINORS[first:] if is_open else [first]
        found.update(Interpreter((3, minor), is_free_threaded, implementation) for minor in minors)
    allowed = _parse_specifiers(requires_python)
    return sorted(each for each in found if allowed is None or _allows(allowed, each.version))


def oldest_python(tags: Tags, requires_python: str) -> str | None:
    """The oldest Python for which installers pick a wheel, such as `3.9`. Just `3` if no minor version is stated."""
    matches = filter(None, map(_PYTHON_TAG.fullmatch, tags.python.split(".")))
    tagged = min((tuple(int(part) for part in tag.group("major", "minor") if part) for tag in matches), default=())
    bounds = re.findall(r"(?:>=?|~=|===?)\s*(\d{1,9}(?:\.\d{1,9}){0,2})", requires_python)
    floor = max([tagged, *(tuple(map(int, bound.split("."))) for bound in bounds)])
    return ".".join(map(str, floor[:2] if floor[2:] == (0,) else floor)) or None


def interpreter_of_module(path: str) -> Interpreter | None:
    """The only Python that imports a module of this name, such as `x.cp312-win_amd64.pyd`. None if it names none."""
    if not (suffix := MODULE_SUFFIX.search(path)):
        return None
    return Interpreter((3, int(suffix["minor"])), "t" in suffix["flags"], _IMPLEMENTATIONS[suffix["name"].lower()])


def interpreter_of_library(name: str) -> Interpreter | None:
    """The Python whose library this import is, such as `python312.dll`. None for the stable ABI's and any other."""
    for pattern in _CPYTHON_LIBRARIES:
        if library := re.search(rf"(?:^|/){pattern}$", name, re.IGNORECASE):
            return Interpreter((int(library["major"]), int(library["minor"])), "t" in library["flags"].lower())
    return None


def is_stable_abi_library(name: str) -> bool:
    """Whether an import is `python3.dll` or the like, which forwards the stable ABI to the Python that is running."""
    return _STABLE_LIBRARY.search(name) is not None


def _parse_specifiers(text: str) -> "SpecifierSet | None":
    """None if there are none, or if they are invalid. pip ignores invalid ones too."""
    if not text:
        return None
    from packaging.specifiers import SpecifierSet

    try:
        specifiers = SpecifierSet(text)
        _allows(specifiers, (3, 0))  # A number that is too long for `int` fails only here.
    except ValueError:
        return None
    return specifiers


def _allows(specifiers: "SpecifierSet", version: tuple[int, int]) -> bool:
    """Whether the first or a late patch release of this version is allowed."""
    return any(f"{version[0]}.{version[1]}.{patch}" in specifiers for patch in (0, 99))
