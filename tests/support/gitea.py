"""Gitea, a real forge, Maven repository, NuGet feed and package index."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.server_process import free_port, serving
from tests.support.tools import tool

USER = "builder"
_NOBODY = 65534
_SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}{folder}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
"""


@dataclass(frozen=True)
class Gitea:
    origin: str
    token: str
    folder: str = ""
    """The sub-path of its addresses, which a proxy must take off each request."""
    password: str = ""

    @property
    def environment(self):
        logins = {"MAVEN_USERNAME": USER, "TWINE_USERNAME": USER}
        return logins | dict.fromkeys(["MAVEN_PASSWORD", "TWINE_PASSWORD", "NUGET_API_KEY"], self.token)

    def url(self, registry):
        """Of `maven`, `nuget` or `pypi`."""
        return f"{self.origin}/api/packages/{USER}/{registry}{'/index.json' if registry == 'nuget' else ''}"


@contextmanager
def gitea(more_settings="", sub_path=""):
    """A server with one user, whose packages anybody may read."""
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="gitea-") as name:
        folder = Path(name)
        (folder / "app.ini").write_text(_SETTINGS.format(port=port, folder=sub_path) + more_settings)
        program = tool("gitea")
        options = {"cwd": folder, "env": {"PATH": os.environ["PATH"], "HOME": name, "GITEA_WORK_DIR": name}}
        # Gitea does not run as root, and another user may not be let into the checkout.
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            program = shutil.copy(program, folder)
            for path in (folder, folder / "app.ini"):
                os.chown(path, _NOBODY, _NOBODY)
            options |= {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
        start = [program, "--config", str(folder / "app.ini")]

        def manage(*arguments):
            done = subprocess.run([*start, *arguments], capture_output=True, text=True, check=False, **options)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        manage("migrate")
        password = os.urandom(12).hex()
        login = ["--username", USER, "--email", "builder@example.invalid", "--password", password]
        said = manage("admin", "user", "create", *login, "--must-change-password=false", "--access-token")
        token = next(word for word in said.split() if len(word) == 40)
        with serving([*start, "web"], port, **options):
            yield Gitea(f"http://127.0.0.1:{port}", token, sub_path, password)
