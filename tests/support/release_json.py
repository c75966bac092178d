"""The `release.json` of `dist`."""

import json
from pathlib import Path


def record():
    return json.loads(Path("dist/release.json").read_text())


def edit_record(change):
    change(document := record())
    Path("dist/release.json").write_text(json.dumps(document))


def forget_makers():
    """Leave it as 0.1.0 wrote it."""

    def forget(document):
        for artifact in document["artifacts"]:
            del artifact["made_by"], artifact["belongs_to"]

    edit_record(forget)
