"""Choose the files of a project folder that `npm pack` would take: by `files`, `.npmignore` and `.gitignore`."""

import re
from collections.abc import Collection, Iterable, Sequence

from packager.core.file_names import file_name, folder_of, matches
from packager.model.entry import Entry, parents

IGNORE_FILES = (".npmignore", ".gitignore")
_NEVER = (
    *IGNORE_FILES,
    *(".npmrc", ".svn", ".hg", "CVS", "*.orig", ".*.swp", "npm-debug.log", ".lock-wscript", "/build/config.gypi"),
    *("/node_modules", "/package-lock.json", "/yarn.lock", "/pnpm-lock.yaml", "/bun.lockb"),
)
_ALWAYS = re.compile(r"package\.json|(?:readme|copying|licen[cs]e)(?:\.[^/]*[^~$/])?", re.IGNORECASE)
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_SPELLINGS = 1000

Rule = tuple[str, bool]
"""A glob for `matches`, and whether the files that it matches are packed."""


def packed(entries: Sequence[Entry], files: object, entry_points: Collection[str]) -> list[Entry]:
    """`files` is that member of `package.json`. The `entry_points` are packed whatever the lists say."""
    has_list = isinstance(files, list)
    listed = [each for each in files if isinstance(each, str)] if isinstance(files, list) else []
    start = [("/**", False), *_rules(listed, "", is_list=True)] if has_list else []
    by_name = sorted((each for each in entries if file_name(each.path) in IGNORE_FILES), key=lambda each: each.path)
    # Of the two in one folder, `.npmignore` comes last and counts. At the top, `files` replaces both.
    ignores = {
        folder: list(_rules(each.blob.lenient_text.split("\n"), folder, is_list=False))
        for each in by_name
        if each.blob.is_in_memory and ((folder := folder_of(each.path)) or not has_list)
    }

    def is_packed(path: str) -> bool:
        if _ALWAYS.fullmatch(path) or path in entry_points:
            return True
        rules = [*start, *(rule for folder in ("", *parents(path)) for rule in ignores.get(folder, ()))]
        last = next((wanted for glob, wanted in reversed(rules) if matches(path, [glob])), True)
        return last and not matches(path, _NEVER)

    return [entry for entry in entries if is_packed(entry.path)]


def _rules(lines: Iterable[str], folder: str, *, is_list: bool) -> Iterable[Rule]:
    for line in filter(None, (line.strip() for line in lines if not line.startswith("#"))):
        for pattern in _without_braces(line.removeprefix("!").replace("\\", "/")):
            glob = re.sub(r"^\./", "/", pattern).rstrip("/")
            is_wanted = is_list != line.startswith("!")
            anywhere = "" if "/" in glob or (is_list and is_wanted) else "**/"
            # In `files`, npm reads `lib/*` as everything below `lib`, which `matches` does too.
            inside = "/*" if pattern.endswith("/") else ""
            yield f"/{folder}/{anywhere}{glob.lstrip('/')}{inside}".replace("//", "/"), is_wanted


def _without_braces(pattern: str) -> list[str]:
    """`a.js` and `a.ts` for `a.{js,ts}`."""
    spellings = [pattern]
    while len(spellings) < _MOST_SPELLINGS and any(map(_BRACES.search, spellings)):
        first = spellings.pop(0)
        match = _BRACES.search(first)
        spellings += [first.replace(match[0], each, 1) for each in match[1].split(",")] if match else [first]
    return spellings
