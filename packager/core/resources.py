"""Find the data files that ship with `pkg`."""

import importlib
from pathlib import Path


def package_folder(package: str) -> Path:
    """The folder of one of `pkg`'s own Python packages.

    `importlib.resources` is slow to import, since it also reads from zip files. `pkg` is never installed as one.
    """
    return Path(importlib.import_module(package).__path__[0])
