"""What the user's JavaScript says about its native files. It is searched as text, and is never run or changed."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from packager.core.file_names import folder_of
from packager.core.platforms import Platform
from packager.ecosystems.npm.entry_points import entry_points, mapped, resolve
from packager.ecosystems.npm.metadata.package_json import PackageJson
from packager.ecosystems.npm.node_platforms import node_names
from packager.model.entry import Entry

SCRIPT = re.compile(r"\.[cm]?js$")
_COMMENT_LINE = re.compile(r"^[ \t]*(?://|/?\*).*", re.MULTILINE)
_RELATIVE_PATH = re.compile(r"""["'`](\.\.?(?:/[^"'`\n]{0,500})?)["'`]""")
_OWN_FOLDER = r"\b(?:__dirname|import\.meta\.dirname)"
_APPENDED_PATH = re.compile(_OWN_FOLDER + r"""(?:\s*\+\s*["'`]|\})/([^"'`\n]{1,500})["'`]""")
_JOINED_PATH = re.compile(_OWN_FOLDER + r"""((?:\s*,\s*(?:["'`][^"'`\n]{0,200}["'`]|[\w.]{1,40}(?:\(\))?)){1,20})""")
_JOINED_PART = re.compile(r"""["'`]([^"'`]*)["'`]|([\w.()]+)""")
_SYSTEM, _CPU = (re.compile(rf"\$\{{(?:\w+\.)?{word}(?:\(\))?\}}") for word in ("platform", "arch"))


class Scripts:
    def __init__(self, entries: Iterable[Entry], package: PackageJson) -> None:
        self._package = package
        self._texts = {
            entry.path: _COMMENT_LINE.sub("", entry.blob.content.decode(errors="replace"))
            for entry in entries
            if SCRIPT.search(entry.path) or (entry.blob.facts.script and entry.blob.is_in_memory)
        }

    def __bool__(self) -> bool:
        return bool(self._texts)

    def has(self, path: str) -> bool:
        """Whether `require` of this path loads a script."""
        return resolve(path, self._texts) is not None

    def requests(self, platform: Platform) -> set[str]:
        """The paths in the package that the scripts and `package.json` spell out, as they are on that platform."""
        os, cpu = node_names(platform) or ("", "")
        named = (path for own in (*self._paths.values(), mapped(self._package)) for path in own)
        main = self._package.members.get("main")
        filled = {_CPU.sub(cpu, _SYSTEM.sub(os, path)) for path in (*named, posixpath.normpath(str(main)))}
        return {path for path in filled if "${" not in path and not path.startswith(("..", "/"))}

    def find(self, pattern: str) -> str | None:
        """The first of the scripts that users load in which a regular expression matches."""
        return next((path for path in self._loaded if re.search(pattern, self._texts[path])), None)

    def find_string_ending_in(self, name: str) -> str | None:
        return self.find(rf"""["'`/\\]{re.escape(name)}["'`]""")

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        return {
            script: [posixpath.normpath(posixpath.join(folder_of(script), each)) for each in _relative_paths(text)]
            for script, text in self._texts.items()
        }

    @cached_property
    def _loaded(self) -> list[str]:
        """The entry points and the scripts that they name, which leaves out tests and build scripts."""
        waiting, found = entry_points(self._package, self._texts) or list(self._texts), set[str]()
        while waiting:
            if (script := waiting.pop()) not in found:
                found.add(script)
                waiting += filter(None, (resolve(path, self._texts) for path in self._paths[script]))
        return sorted(found)


def _relative_paths(text: str) -> Iterator[str]:
    """The paths in `"./x.node"`, `__dirname + "/x.node"` and `path.join(__dirname, "build", "x.node")`."""
    yield from _RELATIVE_PATH.findall(text)
    yield from _APPENDED_PATH.findall(text)
    for arguments in _JOINED_PATH.findall(text):
        yield "/".join(literal or f"${{{name}}}" for literal, name in _JOINED_PART.findall(arguments)).lstrip("/")
