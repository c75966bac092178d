"""Verdaccio, a real npm registry."""

import json
import os
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests

from tests.support.server_process import free_port, serving
from tests.support.tools import tool

USER = "builder"


@dataclass(frozen=True)
class Verdaccio:
    origin: str
    token: str
    folder: Path

    @property
    def environment(self):
        """What leads `pkg`, npm, pnpm and Yarn to this server, with their settings and caches in its folder."""
        return {
            "NPM_TOKEN": self.token,
            "npm_config_registry": self.origin,
            "npm_config_userconfig": str(self.folder / "npmrc"),
            "npm_config_cache": str(self.folder / "npm-cache"),
            "XDG_DATA_HOME": str(self.folder / "data"),  # pnpm keeps its store there.
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "YARN_REGISTRY": self.origin,
            "YARN_CACHE_FOLDER": str(self.folder / "yarn-cache"),
        }

    def packument(self, name):
        """Everything that the registry says about a package, or None if it has none of that name."""
        headers = {"Authorization": f"Bearer {self.token}"}
        response = requests.get(f"{self.origin}/{name.replace('/', '%2f')}", headers=headers, timeout=60)
        return None if response.status_code == 404 else response.json()


@contextmanager
def verdaccio(*, body_limit="200mb", readers="$all"):
    """A registry with one user, which never asks another registry. With `$authenticated`, reading needs the token."""
    port = free_port()
    origin = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory(prefix="verdaccio-") as name:
        folder = Path(name)
        settings = {
            "storage": "storage",
            "auth": {"htpasswd": {"file": "htpasswd"}},
            "uplinks": {},
            "packages": {"**": {"access": readers, "publish": "$authenticated", "unpublish": "$authenticated"}},
            "max_body_size": body_limit,
            "web": {"enable": False},
            "log": {"type": "stdout", "level": "warn"},
        }
        (folder / "config.yaml").write_text(json.dumps(settings))
        command = [tool("verdaccio"), "--config", folder / "config.yaml", "--listen", f"127.0.0.1:{port}"]
        with serving(command, port, cwd=folder, env={"PATH": os.environ["PATH"], "HOME": name}):
            login = {"name": USER, "password": os.urandom(12).hex()}
            token = requests.put(f"{origin}/-/user/org.couchdb.user:{USER}", json=login, timeout=60).json()["token"]
            quiet = "audit=false\nfund=false\nupdate-notifier=false\n"
            (folder / "npmrc").write_text(f"registry={origin}\n//127.0.0.1:{port}/:_authToken={token}\n{quiet}")
            yield Verdaccio(origin, token, folder)
