import os
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _pkg_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
