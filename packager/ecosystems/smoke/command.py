"""Test a package with the user's own command."""

import re
import shutil
from pathlib import Path

from packager.core.errors import UsageError
from packager.core.programs import require_literal_arguments
from packager.ecosystems.smoke.run import SmokeRun, require


def run_own_command(run: SmokeRun) -> str:
    """Run the command on a copy of the package, so that it cannot damage what will be published."""
    first = _absolute_if_path(run.options.command[0])
    if "{" not in first and not shutil.which(first):
        hint = "a command follows `--`; the output folder is named with --from, and a package in it with --only"
        raise UsageError(f"there is no program `{run.options.command[0]}`", hint=hint)
    copy = shutil.copyfile(run.package.path, run.scratch / run.package.path.name)
    values = {"file": str(copy), "folder": str(run.unpack(run.package.tree))}
    # Any other braces are the command's own, as in a line of Python or of a shell.
    words = [
        re.sub(r"\{(file|folder)\}", lambda name: values[name[1]], _absolute_if_path(word))
        for word in run.options.command
    ]
    program = Path(words[0]).name
    hint = "read PKG_TEST_FILE and PKG_TEST_FOLDER in it instead"
    require_literal_arguments(shutil.which(words[0]) or "", words[1:], copy.name, hint)
    require(run.attempt(words, {f"PKG_TEST_{name.upper()}": value for name, value in values.items()}), program)
    return f"{program} succeeded"


def _absolute_if_path(word: str) -> str:
    """Make a path such as `smoke.py` or `./tests` absolute, because the command runs in the scratch folder."""
    try:
        is_path = re.search(r"[./\\]", word) is not None and Path(word).exists()
    except OSError:
        return word
    return str(Path(word).absolute()) if is_path else word
