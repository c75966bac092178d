"""Run `pkg` as users do: a process of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

PKG = [sys.executable, "-m", "packager"]


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    def rules(self, severity="error"):
        """The rules of one severity in a `--json` result."""
        return {finding["rule"] for finding in self.json["findings"] if finding["severity"] == severity}


def pkg(*arguments, status=0, env=None, **options):
    """Run in the current folder and insist on the exit status, unless that is None."""
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    options.setdefault("timeout", 600)
    command = [*PKG, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", check=False, **options)
    assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    assert "this is a fault in pkg" not in done.stderr, done.stderr
    return Result(done.returncode, done.stdout, done.stderr)
