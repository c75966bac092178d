"""Small npm tarballs, and npm as their consumer."""

import io
import json
import os
import tarfile
from pathlib import Path

import pytest

from packager.core.errors import PkgError
from tests.destinations.samples import publish_here
from tests.support.files import as_bytes, write_tree
from tests.support.tools import run

PLATFORMS = {"linux-x64": ("linux", "x64"), "linux-arm64": ("linux", "arm64"), "win32-x64": ("win32", "x64")}


def write_tgz(path, files):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(as_bytes(content))
            archive.addfile(member, io.BytesIO(as_bytes(content)))
    return Path(path)


def tarball(name, version="1.0.0-rc1", value="1", files=None, **members):
    """A package whose `require` gives `value`."""
    own = {"package.json": json.dumps({"name": name, "version": version, **members})}
    own["index.js"] = f"module.exports = {json.dumps(value)};"
    path = f"build/{name.lstrip('@').replace('/', '-')}-{version}.tgz"
    return write_tgz(path, {f"package/{each}": content for each, content in (own | (files or {})).items()})


def family(name, version="1.0.0-rc1", value="1", **members):
    """A root package that loads this platform's package, and then those."""
    loader = f"module.exports = require(`{name}-${{process.platform}}-${{process.arch}}`);"
    optional = {f"{name}-{platform}": version for platform in PLATFORMS}
    return [
        tarball(name, version, value, {"index.js": loader}, optionalDependencies=optional, **members),
        *(
            tarball(f"{name}-{platform}", version, f"{platform} {value}", os=[system], cpu=[cpu])
            for platform, (system, cpu) in PLATFORMS.items()
        ),
    ]


def install(verdaccio, command, name, settings=None):
    """Run an `npm install` command in a new project, and return what `require(name)` gives."""
    project = write_tree("consumer", {"package.json": "{}"})
    run(*command, cwd=project, env=os.environ | verdaccio.environment | (settings or {}))
    return run("node", "--print", "require(process.argv[1])", name, cwd=project).stdout.strip()


def refusal(files, *to, **options):
    """The whole text of the error with which a release fails."""
    with pytest.raises(PkgError) as refused:
        publish_here(files, *to, **options)
    return "\n".join([refused.value.message, *refused.value.details, refused.value.hint or ""])
