"""pypiserver, a real package index."""

import sys
from contextlib import contextmanager

from tests.support.server_process import free_port, serving


@contextmanager
def pypi_server(folder):
    """The address of an index that keeps its files in `folder`, takes any login and never refers to PyPI."""
    folder.mkdir(parents=True, exist_ok=True)
    port = free_port()
    options = ["-i", "127.0.0.1", "-p", port, "-a", ".", "-P", ".", "--disable-fallback", "--backend", "simple-dir"]
    with serving([sys.executable, "-m", "pypiserver", "run", *options, folder], port):
        yield f"http://127.0.0.1:{port}"
