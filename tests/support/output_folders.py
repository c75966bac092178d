"""Output folders, as a packaging command leaves them."""

import shutil
from pathlib import Path

from msgspec.structs import replace

from packager.containers.output_folder import open_output_folder
from packager.core.stamping import StampRequest, take_stamp
from packager.model.manifest import Artifact, file_sha256, read_manifest
from tests.support.files import as_bytes, zip_bytes

LINUX, WINDOWS = "demo-linux-x64.zip", "demo-win-x64.zip"
ARCHIVES = {LINUX: zip_bytes({"README": "for Linux"}), WINDOWS: zip_bytes({"README": "for Windows"})}


def packaged(files=ARCHIVES, folder="dist", published=True):
    """Record these files in a folder, beside what it has."""
    with open_output_folder(Path(folder)) as output:
        staged = {name: output.staging_path() for name in files}
        for name, path in staged.items():
            path.write_bytes(as_bytes(files[name]))
        artifacts = [
            Artifact(name=name, kind="file", size=path.stat().st_size, sha256=file_sha256(path), published=published)
            for name, path in staged.items()
        ]
        stamp = output.manifest.stamp or take_stamp(StampRequest(version="1.2.3"))
        output.commit(replace(output.manifest.adding(artifacts), stamp=stamp), staged)
    return Path(folder)


def downloaded(folder):
    """What a user has who fetched all that would be published from an output folder."""
    downloads = Path(shutil.copytree(folder, "downloads"))
    for name in ["release.json", *(each.name for each in read_manifest(folder).artifacts if not each.published)]:
        for path in downloads.glob(f"{name}*"):
            path.unlink()
    return downloads


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}
