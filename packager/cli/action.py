"""The GitHub action: `pkg release`, with the options that the inputs in `action.yml` stand for."""

import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from packager.cli import console
from packager.cli.main import main
from packager.core.stamp import bare_version

_VALUES = {"name": "--title", "target_commitish": "--commit", "body_path": "--notes-file"}
_FLAGS = {"prerelease": "--prerelease", "draft": "--draft", "overwrite_files": "--clobber"}


def release_arguments(inputs: Mapping[str, str], scratch: Path) -> Iterator[str]:
    files = _items(inputs.get("files", ""), "[\n,]")
    yield f"--to=github:{inputs['repository']}" if "repository" in inputs else "--to=github"
    yield from (f"--{name}={item}" for name in ("from", "to") for item in _items(inputs.get(name, ""), "\n"))
    yield from (f"{option}={inputs[name]}" for name, option in _VALUES.items() if name in inputs)
    yield from (flag for name, flag in _FLAGS.items() if _is_true(name, inputs.get(name, "false")))
    if "body" in inputs and "body_path" not in inputs:
        (notes := scratch / "notes.md").write_text(inputs["body"], encoding="utf-8")
        yield f"--notes-file={notes}"
    pushed = os.environ.get("GITHUB_REF", "")
    if tag := inputs.get("tag_name", pushed if pushed.startswith("refs/tags/") else "").removeprefix("refs/tags/"):
        yield f"--tag={tag}"
        # Such workflows check out one commit, which git cannot describe.
        if files and "from" not in inputs and not os.environ.get("PKG_STAMP"):
            yield f"--version={tag if bare_version(tag) else '0.0.0'}"
    yield from ["--", *files]


def _is_true(name: str, text: str) -> bool:
    """Taken for false, `draft: yes` would make a release public."""
    if text.lower() not in ("true", "false"):
        console.say(f"the input `{name}` is `{text}`, and must be true or false", "error")
        sys.exit(2)
    return text.lower() == "true"


def _items(text: str, separator: str) -> list[str]:
    return [item.strip() for item in re.split(separator, text) if item.strip()]


if __name__ == "__main__":
    # The variable holds the token, so no program that pkg starts may inherit it.
    typed = json.loads(os.environ.pop("PKG_ACTION_INPUTS"))
    given = {name: text for name, value in typed.items() if (text := str(value or "").strip())}
    os.environ["GITHUB_TOKEN"] = os.environ.get("GITHUB_TOKEN") or given.get("token", "")
    with tempfile.TemporaryDirectory(prefix="pkg-") as folder:
        sys.argv[1:] = ["release", *release_arguments(given, Path(folder))]
        main()
