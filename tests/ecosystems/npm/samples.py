"""Addons and projects for `pkg npm`, and the package managers and Node.js as the consumers of what it makes."""

import json
import os
import tarfile
from pathlib import Path

from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.ecosystems import HERE, OWN_FOLDER, made, make
from tests.support.files import write_tree
from tests.support.packages import defining
from tests.support.tools import run

_ADDON = """
int napi_create_int32(void *env, int value, void **result);
int napi_set_named_property(void *env, void *object, const char *name, void *value);
int engine_value(void);
EXPORT void *napi_register_module_v1(void *env, void *exports) {
    void *value;
    napi_create_int32(env, %s, &value);
    napi_set_named_property(env, exports, "value", value);
    return exports;
}
"""
INSTALL = {
    "npm": ["npm", "install", "--ignore-scripts"],
    "pnpm": ["pnpm", "add", "--ignore-scripts"],
    "yarn": ["yarn", "add", "--ignore-scripts", "--non-interactive"],
}


def addon(platform=HERE, value=7, engine=None, flags=OWN_FOLDER):
    """A Node-API addon that exports `value`, or that of the library `engine`. Only one for Linux calls Node.js."""
    if not platform.startswith("linux"):
        return defining("napi_register_module_v1", platform)
    source = _ADDON % ("engine_value()" if engine else value)
    return library("core", platform, source=source, imports=[engine] if engine else [], flags=flags)


def addon_drops(*others, path="core.node"):
    """This machine's addon with the library that it imports under a versioned name, and addons for the others."""
    engine = library("engine", HERE, value=42, soname="libengine.so.1")
    own = write_tree(f"drops/{HERE}", {path: addon(engine=engine), Path(path).with_name("libengine.so.1.2"): engine})
    return [own, *(write_tree(f"drops/{each}", {path: addon(each)}) for each in others)]


def project(files, /, folder="project", **members):
    return write_tree(folder, {"package.json": json.dumps({"name": "engine", "version": "0.1.0"} | members), **files})


def npm(*arguments, **options):
    """The packages by their names."""
    return {manifest(path)["name"]: path for path in made(make("npm", *arguments, **options))}


def files_of(tarball):
    with tarfile.open(tarball) as archive:
        return {each.name.removeprefix("package/"): archive.extractfile(each).read() for each in archive}


def manifest(tarball):
    return json.loads(files_of(tarball)["package.json"])


def install(registry, name, *options, manager="npm", folder="consumer"):
    project = write_tree(folder, {"package.json": "{}"})
    run(*INSTALL[manager], name, *options, cwd=project, env=os.environ | registry.environment)
    return project


def publish(registry, *arguments):
    return pkg("release", *arguments, "--commit", "c" * 40, "--to", f"npm:{registry.origin}", env=registry.environment)


def node(code, *options, folder="consumer", **more):
    return run("node", *options, "--eval", code, cwd=folder, **more)


def value_of(expression, folder="consumer"):
    return node(f"console.log(String({expression}))", folder=folder).stdout.strip()


def installed_offline(*tarballs, folder="consumer"):
    """Have npm install these files, with no registry to ask."""
    project = write_tree(folder, {"package.json": "{}"})
    offline = ["--offline", "--registry", "http://127.0.0.1:9", "--cache", Path("npm-cache").resolve(), "--no-audit"]
    run(*INSTALL["npm"], *offline, *(Path(each).resolve() for each in tarballs), cwd=project)
    return project


def installed_here(packages, name="engine"):
    return installed_offline(packages[name], packages[f"{name}-linux-x64-gnu"])
