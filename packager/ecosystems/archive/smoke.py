"""The smoke test of an archive: unpack it, and load its libraries with the system's loader."""

import json
import sys

from packager.ecosystems.smoke.run import NotRunError, SmokeRun, library_path, loaded


def smoke_test(run: SmokeRun) -> str:
    if not run.libraries:
        raise NotRunError("it has no library to load here")
    top = run.unpack(run.package.tree)
    folders = [(top / entry.path).parent for entry in run.libraries]
    # Importers go first, so that the loader has to find each import by its name.
    paths = [entry.path for entry in reversed(run.libraries)]
    work = run.write("work.json", json.dumps({"top": str(top), "folders": list(map(str, folders)), "libraries": paths}))
    run.load("the system's loader", [sys.executable, "-I", run.write_template("load.py"), work], library_path(folders))
    return f"{loaded(paths)} through the system's loader"
