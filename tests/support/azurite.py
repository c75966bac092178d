"""Azurite, Microsoft's emulator of Azure Blob Storage. Scripts can use it too:

with azurite() as account:
    subprocess.run(["pkg", "release", "--to", "azure:builds"], env=os.environ | account.environment)
"""

import base64
import os
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from azure.storage.blob import ContainerClient, generate_container_sas

from tests.support.fast import needs
from tests.support.server_process import free_port, serving
from tests.support.tools import NODE_MODULES, missing, tool

NAME = "testaccount"
_PROGRAM = NODE_MODULES / "azurite" / "dist" / "src" / "blob" / "main.js"


@dataclass(frozen=True)
class Account:
    origin: str
    key: str

    @property
    def url(self):
        return f"{self.origin}/{NAME}"

    @property
    def connection_string(self):
        return f"AccountName={NAME};AccountKey={self.key};BlobEndpoint={self.url}"

    @property
    def environment(self):
        return {"AZURE_STORAGE_CONNECTION_STRING": self.connection_string}

    def container(self, name, **options):
        return ContainerClient.from_connection_string(self.connection_string, name, retry_total=0, **options)

    def sas(self, container, permission="rwdl", hours=1):
        expiry = datetime.now(UTC) + timedelta(hours=hours)
        return generate_container_sas(NAME, container, self.key, permission=permission, expiry=expiry)


@contextmanager
def azurite(tls=None):
    """An empty account, kept on disk so that it can take large files.

    With `tls`, the files of a certificate and its key, it speaks HTTPS and takes bearer tokens.
    """
    needs("Azurite")
    if not _PROGRAM.exists():
        missing("Azurite")
    port, key = free_port(), base64.b64encode(os.urandom(32)).decode()
    with tempfile.TemporaryDirectory(prefix="azurite-") as folder:
        command = [tool("node"), _PROGRAM, "--blobHost", "127.0.0.1", "--blobPort", port, "--location", folder]
        command += ["--disableTelemetry", "--skipApiVersionCheck", "--silent"]
        command += ["--cert", tls[0], "--key", tls[1], "--oauth", "basic"] if tls else []
        with serving(command, port, cwd=folder, env=os.environ | {"AZURITE_ACCOUNTS": f"{NAME}:{key}"}):
            yield Account(f"{'https' if tls else 'http'}://127.0.0.1:{port}", key)
