"""Run `pkg` in a fork of an interpreter that has imported it already, since imports are most of a short command's time.

Only `--fast` uses this. Each command still has a process, a folder and an environment of its own.
"""

import gc
import importlib
import json
import os
import pkgutil
import re
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

_READ_AT_START = re.compile(r"PYTHON.*|LC_.*|LANG|TZ|LD_.*")
_ALWAYS_THERE = re.compile(r"(git|python[\d.]*)(\.exe)?")


def is_outside(program):
    """Whether a name or path is that of a program other than git and Python."""
    return not _ALWAYS_THERE.fullmatch(Path(program).name)


def set_limits(limits):
    """Cap this process's resources, which are named like `RLIMIT_DATA`."""
    import resource  # Windows has none.

    for name, limit in limits.items():
        resource.setrlimit(getattr(resource, name), (limit, limit))


class OutsideProgramError(Exception):
    """`pkg` was stopped because it looked for the program that this names."""


class ForkServer:
    def __init__(self):
        self._lock = threading.Lock()
        self._settings = _start_settings(os.environ)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen([sys.executable, "-P", __file__], text=True, **pipes)

    def close(self):
        self._process.communicate()

    def run(self, arguments, environment, limits, timeout):
        """The finished command, or None if it needs a new interpreter or another thread is using this one."""
        if _start_settings(environment) != self._settings or not self._lock.acquire(blocking=False):
            return None
        try:
            with tempfile.TemporaryDirectory(prefix="forked-") as name:
                os.umask(umask := os.umask(0o022))
                request = [Path(name).absolute(), arguments, Path.cwd(), environment, umask, limits, timeout]
                print(json.dumps(request, default=str), file=self._process.stdin, flush=True)
                status = int(self._process.stdout.readline())
                printed = {path.name: path.read_text(encoding="utf-8") for path in Path(name).iterdir()}
        finally:
            self._lock.release()
        if "program" in printed:
            raise OutsideProgramError(printed["program"])
        return subprocess.CompletedProcess(arguments, status, printed["stdout"], printed["stderr"])


def _start_settings(environment):
    return {name: value for name, value in environment.items() if _READ_AT_START.fullmatch(name)}


def _serve():
    """Answer each line of standard input with the exit status of the command that it describes."""
    for module in pkgutil.walk_packages(importlib.import_module("packager.cli").__path__, "packager.cli."):
        with suppress(Exception):  # The command that needs the module will report it.
            importlib.import_module(module.name)
    gc.freeze()
    for line in sys.stdin:
        if not (child := os.fork()):
            _become_pkg(*json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


def _become_pkg(results, arguments, folder, environment, umask, limits, timeout):
    streams = [(os.devnull, "rb"), (f"{results}/stdout", "wb"), (f"{results}/stderr", "wb")]
    for number, (path, mode) in enumerate(streams):
        with Path(path).open(mode) as file:
            os.dup2(file.fileno(), number)
    os.chdir(folder)
    os.umask(umask)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    set_limits(limits)
    signal.alarm(timeout)
    which = shutil.which

    def which_unless_outside(program, *arguments, **options):
        if is_outside(program):
            Path(results, "program").write_text(str(program), encoding="utf-8")
            os._exit(1)
        return which(program, *arguments, **options)

    shutil.which = which_unless_outside
    sys.argv[1:] = arguments
    runpy.run_module("packager", run_name="__main__", alter_sys=True)
    sys.exit()


if __name__ == "__main__":
    _serve()
