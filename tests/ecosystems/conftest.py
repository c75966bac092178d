import os
from pathlib import Path

import pytest

from tests.support.tools import tool


@pytest.fixture
def dotnet_on_path(monkeypatch):
    folder = Path(tool("dotnet")).resolve().parent
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("DOTNET_ROOT", str(folder))
