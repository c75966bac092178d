"""An install tree with all that an archive must carry."""

import os
from pathlib import Path

from tests.support.compiled import library
from tests.support.files import write_tree

TREE = "engine"
NAMED = ["--version", "1.2.3", "--time", "2026-12-25T08:00Z"]


def write_install_tree(folder=TREE):
    files = {
        "bin/engine-config": "#!/bin/sh\necho 1.2.3\n",
        "include/engine.h": "int engine_value(void);\n",
        "lib/libengine.so.1.2.3": library("engine", "linux-x64", soname="libengine.so.1"),
        "share/doc [draft]/Übersicht 概要.txt": "",
    }
    tree = write_tree(folder, files)
    (tree / "share/plugins").mkdir()
    (tree / "lib/libengine.so").symlink_to("libengine.so.1")
    (tree / "lib/libengine.so.1").symlink_to("libengine.so.1.2.3")
    for path in ("bin/engine-config", "lib/libengine.so.1.2.3"):
        (tree / path).chmod(0o755)
    return tree


def contents(folder):
    """Each path with a link's target, or a file's bytes and whether it can run."""

    def described(path):
        if path.is_symlink():
            return path.readlink()
        return None if path.is_dir() else (path.read_bytes(), bool(path.stat().st_mode & 0o100))

    return {os.path.relpath(path, folder): described(path) for path in Path(folder).rglob("*")}
