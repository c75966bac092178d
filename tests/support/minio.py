"""MinIO, a server for S3's protocol. Scripts can use it too:

with minio() as account:
    account.client().create_bucket(Bucket="builds")
    subprocess.run(["pkg", "release", "--to", "s3:builds"], env=os.environ | account.environment)
"""

import base64
import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import requests

from tests.support.s3 import Account
from tests.support.server_process import free_port, serving
from tests.support.tools import tool

KMS_KEY = "test-key"


@contextmanager
def minio(region="us-east-1"):
    """An empty server that contacts nobody, kept on disk so that it can take large files."""
    port = free_port()
    account = Account(f"http://127.0.0.1:{port}", "test-account", base64.b64encode(os.urandom(30)).decode(), region)
    settings = {
        "MINIO_ROOT_USER": account.key_id,
        "MINIO_ROOT_PASSWORD": account.key,
        "MINIO_SITE_REGION": region,
        "MINIO_KMS_SECRET_KEY": f"{KMS_KEY}:{base64.b64encode(os.urandom(32)).decode()}",
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
    }
    with tempfile.TemporaryDirectory(prefix="minio-") as folder:
        command = [tool("minio"), "server", "--quiet", "--address", f"127.0.0.1:{port}", Path(folder, "data")]
        with serving(command, port, cwd=folder, env={"HOME": folder, **settings}):
            _wait_until_ready(account.origin)
            yield account


def _wait_until_ready(origin):
    """It listens before it can serve."""
    deadline = time.monotonic() + 300
    while not requests.get(f"{origin}/minio/health/cluster", timeout=60).ok:
        assert time.monotonic() < deadline, "MinIO did not become ready"
        time.sleep(0.1)
