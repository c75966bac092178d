"""Garage, a server for S3's protocol that ignores the conditions on a write."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.s3 import Account
from tests.support.server_process import free_port, serving
from tests.support.tools import run, tool

_REGION = "garage"


@contextmanager
def garage():
    """An empty cluster of one node, and a key that may create buckets."""
    port, rpc_port = free_port(), free_port()
    account = Account(f"http://127.0.0.1:{port}", f"GK{os.urandom(12).hex()}", os.urandom(32).hex(), _REGION)
    with tempfile.TemporaryDirectory(prefix="garage-") as folder:
        config = Path(folder, "garage.toml")
        config.write_text(f"""
            metadata_dir = '{folder}/metadata'
            data_dir = '{folder}/data'
            replication_factor = 1
            rpc_bind_addr = "127.0.0.1:{rpc_port}"
            rpc_public_addr = "127.0.0.1:{rpc_port}"
            rpc_secret = "{os.urandom(32).hex()}"
            [s3_api]
            api_bind_addr = "127.0.0.1:{port}"
            s3_region = "{_REGION}"
        """)

        def manage(*arguments):
            return run("garage", "--config", config, *arguments).stdout

        with serving([tool("garage"), "--config", config, "server"], port, cwd=folder):
            node = manage("node", "id", "--quiet").partition("@")[0]
            manage("layout", "assign", "--zone", "here", "--capacity", "10G", node)
            manage("layout", "apply", "--version", 1)
            manage("key", "import", "--yes", account.key_id, account.key)
            manage("key", "allow", "--create-bucket", account.key_id)
            yield account
