"""Find the paths that a package's CMake files give to `find_package`, and rewrite them.

The files are evaluated as far as that is possible without CMake. What a condition, a loop or a function does is not
known, and neither is a variable that the file does not set, so paths that depend on them are left out.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise, takewhile

from msgspec.structs import replace

from packager.core.file_names import folder_of
from packager.model.build_config import (
    PACKAGE_ROOT,
    UNKNOWN,
    NamedPath,
    PathEdit,
    expand,
    is_absolute,
    path_from,
)
from packager.model.cmake_syntax import Argument, CMakeSyntaxError, Command, parse_commands

GENERATED_HEADER = "Generated CMake target import file"
"""`install(EXPORT)` and `export()` write this into the first lines of their files."""

_PACKAGE_FILE = re.compile(r"(?:config|targets?|exports?)(?:-[^/]+)?\.cmake$", re.IGNORECASE)
_PATH_PROPERTY = re.compile(
    r"IMPORTED_(?:LOCATION|IMPLIB|OBJECTS|LINK_INTERFACE_LIBRARIES)(?:_\w+)?"
    r"|INTERFACE_(?:INCLUDE_DIRECTORIES|LINK_LIBRARIES|SOURCES)"
)
_RESULT_VARIABLE = re.compile(r"[^_].*_(?:LIBRARY|LIBRARIES|(?:INCLUDE|LIBRARY)_DIRS?)")
_LOCATION = re.compile(r"IMPORTED_(?:LOCATION|IMPLIB)")
_LINK_ONLY = re.compile(r"\\?\$<LINK_ONLY:([^<>;]*+)>")
_LIST_SYNTAX = re.compile(r"\$<|>|;|\Z")
_ESCAPE = re.compile(r"""\\(\\|[ #()'])""")
_ONE_VARIABLE = re.compile(r"\$\{[^${}]*+\}")
_BELOW_VARIABLE = re.compile(r"\$\{(?P<name>\w+)\}(?P<rest>(?:/[\w+-][\w.+-]*+)++)/?")
_PROPERTY_OF_COMMAND = {
    "target_include_directories": "INTERFACE_INCLUDE_DIRECTORIES",
    "target_link_libraries": "INTERFACE_LINK_LIBRARIES",
}
# An include guard, and the test of CMake's version that an exported file set is under.
_USUALLY_TRUE = (["NOT", "TARGET"], ["NOT", "CMAKE_VERSION", "VERSION_LESS"])
_COMMANDS_WITH_RESULT = ("list", "string", "file", "cmake_path", "find_library", "find_path", "find_file")
_BLOCKS = ("if", "foreach", "while", "function", "macro")
# CMake's own files change these under a condition, but only for a package that is installed at `/` or in `/usr`.
_PREFIXES = ("_IMPORT_PREFIX", "PACKAGE_PREFIX_DIR")


@dataclass(frozen=True, slots=True)
class CMakeFile:
    paths: tuple[NamedPath, ...]
    variables: Mapping[str, str]
    """Their values at the end of the file, which may hold `PACKAGE_ROOT` and `UNKNOWN`."""
    error: str | None = None
    """Why CMake cannot parse the file."""
    is_generated: bool = False
    libraries: tuple[str, ...] = ()
    """The imported targets that it adds for shared and static libraries."""
    located: frozenset[str] = frozenset()
    """The arguments of the commands that may set a target's location. The target's name is among them."""
    mentions: tuple[NamedPath, ...] = ()
    """Every path that can be rewritten, in any command and under any condition."""


def is_package_file(path: str, text: str) -> bool:
    """Whether `find_package` may read this file. A build tree's `CMakeFiles` holds copies made for installing."""
    is_named_so = _PACKAGE_FILE.search(path) is not None
    return (is_named_so or GENERATED_HEADER in text[:1000]) and "/CMakeFiles/" not in f"/{path}"


def read_cmake_files(texts: Mapping[str, str]) -> dict[str, CMakeFile]:
    """Evaluate the files, which are given by their paths in the unpacked package."""
    files: dict[str, CMakeFile] = {}
    for path in sorted(texts, key=len):
        # `xTargets.cmake` includes each `xTargets-*.cmake` beside it, after it has computed the prefix.
        including = (files.get(f"{path[: dash.start()]}.cmake") for dash in re.finditer("-(?=[^/]*$)", path))
        inherited = {
            name: each.variables[name] for each in including if each for name in _PREFIXES if name in each.variables
        }
        files[path] = _Evaluation(path, inherited).run(texts[path])
    return files


def libraries_without_location(path: str, files: Mapping[str, CMakeFile]) -> list[str]:
    """The targets of a generated `xTargets.cmake` for which no `xTargets-*.cmake` beside it names a file."""
    if not files[path].is_generated or not files[path].libraries:
        return []
    located, start = set(files[path].located), f"{path[: -len('.cmake')]}-"
    for other, file in files.items():
        if folder_of(other) != folder_of(path):
            continue
        if file.error or (file.located and not file.is_generated):  # This one may set any target's location.
            return []
        if other.startswith(start):
            located |= file.located
    return [name for name in files[path].libraries if name not in located]


def edit_cmake_path(path: str, text: str, named: NamedPath, place: str) -> PathEdit:
    """The new text keeps the variable that the old starts with, such as `_IMPORT_PREFIX`, if `place` is below that."""
    variable, folder = "CMAKE_CURRENT_LIST_DIR", folder_of(path)
    if named.is_inside and (written := _BELOW_VARIABLE.fullmatch(text, *named.span)):
        value = f"/{named.path}".removesuffix(written["rest"])
        if f"/{place}/".startswith(f"{value}/"):
            variable, folder = written["name"], value[1:]
    return PathEdit(named, path_from(variable, folder, place), [place])


class _Evaluation:
    def __init__(self, path: str, inherited: Mapping[str, str]) -> None:
        own = f"{PACKAGE_ROOT}/{path}"
        self._variables = {**inherited, "CMAKE_CURRENT_LIST_FILE": own, "CMAKE_CURRENT_LIST_DIR": folder_of(own)}
        self._blocks: list[bool] = []
        """For each open block, whether its commands are certain to run."""
        self._open_functions = 0
        self._condition: list[str] = []
        """The arguments of the latest command that opened a block."""
        self._may_have_returned = False
        self._results: dict[str, list[NamedPath]] = {}
        """The paths in each variable that is meant for the consumer, such as `x_LIBRARIES`."""
        self._libraries: list[str] = []
        self._located: set[str] = set()

    def run(self, text: str) -> CMakeFile:
        paths: list[NamedPath] = []
        mentions: list[NamedPath] = []
        try:
            for command in parse_commands(text):
                self._follow_blocks(command)
                mentions += self._mentions(command)
                self._record_results(command)
                self._record_targets(command)
                self._assign(command)
                paths += self._named_paths(command) if self._is_certain else ()
        except CMakeSyntaxError as error:
            return CMakeFile((), {}, str(error))
        paths += (replace(named, is_certain=False) for result in self._results.values() for named in result)
        return CMakeFile(
            tuple(paths),
            self._variables,
            is_generated=GENERATED_HEADER in text[:1000],
            libraries=tuple(self._libraries),
            located=frozenset(self._located),
            mentions=tuple(mentions),
        )

    @property
    def _is_certain(self) -> bool:
        return not self._blocks or self._blocks[-1]

    def _follow_blocks(self, command: Command) -> None:
        if command.name.removeprefix("end") in ("function", "macro"):
            self._open_functions += -1 if command.name.startswith("end") else 1
        if command.name in _BLOCKS:
            self._condition = command.words
            self._blocks.append(self._is_certain and command.name == "if" and self._condition[:-1] in _USUALLY_TRUE)
        elif self._blocks and command.name in ("else", "elseif"):
            self._blocks[-1] = False
        elif self._blocks and command.name.removeprefix("end") in _BLOCKS:
            self._blocks.pop()
        elif command.name == "return" and not (self._blocks and self._condition[:-1] == ["TARGET"]):
            self._may_have_returned = True

    def _record_results(self, command: Command) -> None:
        """Forget a variable's paths at any command that may change it, other than by appending."""
        words = command.words
        is_append = command.name == "list" and words[:1] == ["APPEND"]
        if command.name in ("set", "unset", "set_and_check", "get_filename_component"):
            changed = words[:1]
        else:
            changed = words if command.name in _COMMANDS_WITH_RESULT and not is_append else []
        for name in changed:
            self._results.pop(name, None)
        arguments = command.arguments[is_append:] if self._is_certain and (is_append or command.name == "set") else ()
        if arguments and _RESULT_VARIABLE.fullmatch(name := arguments[0].text):
            values = takewhile(lambda argument: argument.text != "CACHE", arguments[1:])
            self._results.setdefault(name, []).extend(path for each in values for path in self._paths_in(each, name))

    def _record_targets(self, command: Command) -> None:
        words = command.words
        if command.name == "add_library" and words[1:3] in (["SHARED", "IMPORTED"], ["STATIC", "IMPORTED"]):
            self._libraries += words[:1] if self._is_certain else ()
        elif command.name in ("set_target_properties", "set_property") and any(map(_LOCATION.match, words)):
            self._located.update(words)

    def _assign(self, command: Command) -> None:
        if command.name not in ("set", "set_and_check", "get_filename_component"):
            if command.name in _COMMANDS_WITH_RESULT:
                for argument in command.arguments:  # Any of them may be the variable that gets the result.
                    self._variables.pop(argument.text, None)
            return
        if len(command.arguments) < 2:  # Clearing is ignored, since a targets file ends by clearing its prefix.
            return
        name = command.arguments[0].text
        if self._is_certain:
            values = [expand(argument.text, self._variables) for argument in command.arguments[1:3]]
            is_component = command.name == "get_filename_component"
            self._variables[name] = _component(*values) if is_component else UNKNOWN if values[1:] else values[0]
        elif name not in _PREFIXES:
            self._variables[name] = UNKNOWN

    def _named_paths(self, command: Command) -> Iterator[NamedPath]:
        if command.name == "set_and_check" and len(command.arguments) == 2:
            yield from self._paths_in(command.arguments[1], command.arguments[0].text)
        elif command.name == "include" and command.arguments and "OPTIONAL" not in command.words:
            included = self._paths_in(command.arguments[0], command.name)
            yield from (replace(named, is_certain=not self._may_have_returned) for named in included)
        else:
            for name, value in _property_values(command):
                yield from self._paths_in(value, name) if _PATH_PROPERTY.fullmatch(name) else ()

    def _mentions(self, command: Command) -> list[NamedPath]:
        """In a function or a macro, `CMAKE_CURRENT_LIST_DIR` is the caller's folder, so no path can start from it."""
        arguments = () if self._open_functions else (each for each in command.arguments if not each.is_bracketed)
        paths = (named for each in arguments for named in self._paths_in(each, command.name, split_variables=False))
        return list(paths)

    def _paths_in(self, argument: Argument, source: str, *, split_variables: bool = True) -> Iterator[NamedPath]:
        for start, end in _list_items(argument.text):
            value = _ESCAPE.sub(r"\1", expand(argument.text[start:end], self._variables))
            items = dict.fromkeys(value[slice(*span)] for span in _list_items(value))
            span = argument.start + start, argument.start + end
            if split_variables or list(items) == [value]:
                yield from filter(None, (NamedPath.parse(item, source, span) for item in items))


def _property_values(command: Command) -> list[tuple[str, Argument]]:
    """The name of each property that a command may set, with each argument that it is set to."""
    arguments, words = command.arguments, command.words
    if command.name == "set_target_properties":
        return [(name.text, value) for name, value in pairwise(arguments)]
    if command.name == "set_property" and "PROPERTY" in words[:-1]:
        name, *values = arguments[words.index("PROPERTY") + 1 :]
        return [(name.text, value) for value in values]
    if command.name == "target_sources" and "BASE_DIRS" in words:
        folders = takewhile(lambda each: each.text != "FILES", arguments[words.index("BASE_DIRS") + 1 :])
        return [("INTERFACE_INCLUDE_DIRECTORIES", folder) for folder in folders]
    if set_by_command := _PROPERTY_OF_COMMAND.get(command.name):  # A variable is reported where it is set.
        return [(set_by_command, each) for each in arguments if not _ONE_VARIABLE.fullmatch(each.text)]
    return []


def _component(path: str, mode: str = "") -> str:
    """The result of `get_filename_component`."""
    if mode in ("ABSOLUTE", "REALPATH") and (path.startswith(PACKAGE_ROOT) or is_absolute(path)):
        return path
    if mode in ("PATH", "DIRECTORY") and path.startswith(PACKAGE_ROOT):
        return f"{path}/.."  # Removing the last name would lose track of a path that leaves the package.
    return posixpath.dirname(path) if mode in ("PATH", "DIRECTORY") and UNKNOWN not in path else UNKNOWN


def _list_items(text: str) -> Iterator[tuple[int, int]]:
    """The span of each item, without any `$<LINK_ONLY:>` around it. `$<$<CONFIG:Debug>:a;b>` is one item."""
    start = depth = 0
    for mark in _LIST_SYNTAX.finditer(text):
        depth = max(0, depth + (mark[0] == "$<") - (mark[0] == ">"))
        if not mark[0] or (mark[0] == ";" and not depth):
            link_only = _LINK_ONLY.fullmatch(text, start, mark.start())
            yield link_only.span(1) if link_only else (start, mark.start())
            start = mark.end()
