"""Run a program under a time limit that also ends whatever it has started."""

import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packager.core.errors import PkgError
from packager.core.programs import inherited_environment

log = logging.getLogger(__name__)
_KEPT_BYTES = 256 * 1024
_SHOWN_LINES = 40


@dataclass(frozen=True, slots=True)
class Ended:
    status: int | None
    """None if it was stopped at the time limit."""
    output: str
    """The end of what it wrote to both streams."""

    @property
    def how(self) -> str:
        if self.status is None:
            return "was stopped at the time limit"
        if self.status < 0:
            return f"was ended by signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"exited with status {self.status}"

    @property
    def last_lines(self) -> list[str]:
        return [line.rstrip() for line in self.output.splitlines() if line.strip()][-_SHOWN_LINES:]


def run_child(
    command: Sequence[str | Path], folder: Path, timeout: float | None, settings: Mapping[str, str] | None = None
) -> Ended:
    """Run in `folder`, without a shell, with `settings` added to the environment."""
    program, *arguments = map(str, command)
    if not (found := shutil.which(program)):
        raise PkgError(f"there is no program `{program}`", hint="check its name, its rights and PATH")
    log.debug("running %s", " ".join([found, *arguments]))
    # A file, not a pipe: a grandchild that keeps a pipe open would keep us waiting.
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(
            [Path(found).absolute(), *arguments],
            cwd=folder,
            env={**inherited_environment(), **(settings or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            status = child.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            _end_with_descendants(child)
        output.seek(max(0, output.seek(0, os.SEEK_END) - _KEPT_BYTES))
        text = output.read().decode(errors="replace")
    log.debug("%s", text)
    return Ended(status, text)


def _end_with_descendants(child: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        if child.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True, check=False)
    else:
        # macOS denies permission where only zombies are left.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()
