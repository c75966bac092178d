"""Try an archive: unpack it, and hand its libraries to the system's loader."""

import json
import sys

from packager.trials.trial import NotRunError, Trial, library_path, loaded


def try_archive(trial: Trial) -> str:
    if not trial.libraries:
        raise NotRunError("it has no library to load here")
    top = trial.unpack(trial.package.tree)
    folders = [(top / entry.path).parent for entry in trial.libraries]
    # Importers go first, so that the loader has to find each import by its name.
    paths = [entry.path for entry in reversed(trial.libraries)]
    work = trial.write(
        "work.json", json.dumps({"top": str(top), "folders": list(map(str, folders)), "libraries": paths})
    )
    trial.load("the system's loader", [sys.executable, "-I", trial.write("load.py"), work], library_path(folders))
    return f"{loaded(paths)} through the system's loader"
