"""The inputs of the GitHub action: those of softprops/action-gh-release, and `from`, `to` and `tag_prefix`."""

import glob
import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import msgspec

from packager.core.errors import PkgError, UsageError, nearest
from packager.core.file_names import typed_path
from packager.core.secrets import conceal

log = logging.getLogger(__name__)
_ITEM = re.compile(r"(?:\{(?:[^{}\r\n]|\{[^{}\r\n]*\})*\}|[^,\r\n])+")
"""One item of `files`. A comma inside braces does not end it."""
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")


class ActionInputs(msgspec.Struct, frozen=True, kw_only=True):
    """`action.yml` describes each. One that is empty counts as not given."""

    files: str = ""
    working_directory: str = "."
    fail_on_unmatched_files: bool = True
    folders: str = msgspec.field(default="", name="from")
    to: str = ""
    tag_name: str | None = None
    tag_prefix: str = ""
    name: str | None = None
    body: str | None = None
    body_path: str | None = None
    append_body: bool = False
    generate_release_notes: bool = False
    previous_tag: str | None = None
    prerelease: bool | None = None
    draft: bool = False
    make_latest: Literal["true", "false", "legacy"] = "legacy"
    target_commitish: str | None = None
    overwrite_files: bool = False
    repository: str = ""
    token: str = ""
    preserve_order: bool = False
    discussion_category_name: str | None = None

    def matched_files(self) -> list[str]:
        """The files that `files` names. Unlike on the command line, `**` is recursive and folders are skipped."""
        base = typed_path(self.working_directory)
        matched = {item: _files_matching(item, base) for item in map(str.strip, _ITEM.findall(self.files)) if item}
        if unmatched := ", ".join(f"`{item}`" for item, paths in matched.items() if not paths):
            if self.fail_on_unmatched_files:
                raise PkgError(f"nothing matches {unmatched}", hint=f"paths are relative to {base.resolve()}")
            log.warning("nothing matches %s", unmatched)
        return sorted({str(path) for paths in matched.values() for path in paths})


def read_inputs(typed: Mapping[str, object]) -> ActionInputs:
    """Parse the inputs. An unknown one is an error here, because the runner only warns of it."""
    given = {
        name.lower(): text for name, value in typed.items() if (text := str("" if value is None else value).strip())
    }
    conceal(given.get("token", ""))
    types = {field.encode_name: field.type for field in msgspec.structs.fields(ActionInputs)}
    values: dict[str, object] = {}
    for name, text in given.items():
        if name not in types:
            raise UsageError(f"the action has no input `{name}`", hint=nearest(name, types))
        if types[name] in (bool, bool | None):
            values[name] = _one_of(name, text, "true", "false") == "true"
        else:
            values[name] = _one_of(name, text, "true", "false", "legacy") if name == "make_latest" else text
    inputs = msgspec.convert(values, ActionInputs)
    if inputs.preserve_order:
        raise UsageError("`preserve_order` is not supported: files are uploaded several at a time", hint="leave it out")
    if inputs.discussion_category_name:
        hint = "leave it out, and start the discussion afterwards with `gh release edit --discussion-category`"
        raise UsageError("`discussion_category_name` is not supported", hint=hint)
    return inputs


def lines_of(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.splitlines())))


def _one_of(name: str, text: str, *words: str) -> str:
    """Accept only these words. If `draft: yes` were read as false, it would make a release public."""
    if text.lower() not in words:
        raise UsageError(f"the input `{name}` is `{text}`, and must be {' or '.join(words)}")
    return text.lower()


def _files_matching(pattern: str, base: Path) -> list[Path]:
    pattern = pattern.replace("\\", "/")
    if pattern.startswith("~/"):
        pattern, base = pattern[2:], Path.home()
    if (base / pattern).is_file():
        return [base / pattern]
    if choice := _CHOICE.search(pattern):
        each_way = (pattern[: choice.start()] + word + pattern[choice.end() :] for word in choice[1].split(","))
        return [path for each in each_way for path in _files_matching(each, base)]
    # As on the command line, brackets are first tried as literal characters.
    for spelling in (pattern.replace("[", "[[]"), pattern):
        names = glob.glob(spelling, root_dir=base, recursive=True)  # noqa: PTH207 - Path.glob takes no absolute pattern.
        if files := [base / name for name in names if (base / name).is_file()]:
            return files
    return []
