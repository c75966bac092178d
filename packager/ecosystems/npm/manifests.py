"""Write the `package.json` of the root package and of each platform package."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from packager.core.file_names import library_name
from packager.core.platforms import Platform
from packager.ecosystems.npm.format import is_addon
from packager.ecosystems.npm.metadata.package_json import INSTALL_SCRIPTS, PACKAGE_JSON, RECORD, PackageJson
from packager.ecosystems.npm.names import PLATFORM_SUFFIX
from packager.ecosystems.npm.node_platforms import LIBCS, node_key, node_names
from packager.ecosystems.npm.options import NpmSpec
from packager.model.entry import Entry

Members = dict[str, Any]
_SHARED = ("license", "author", "homepage", "repository", "bugs", "engines", "publishConfig", "private")
_OF_THE_FOLDER = ("files", "workspaces")
"""Members that describe the project's folder. `files` would hide the generated files from a later `npm pack`."""


def encode(members: Mapping[str, Any]) -> bytes:
    # An unpaired surrogate, which JSON allows, is written as its escape again.
    return (json.dumps(members, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def root_members(
    own: PackageJson, spec: NpmSpec, name: str, version: str, parts: Mapping[str, Sequence[Platform]]
) -> Members:
    """The user's members, with the name, the version and the platform packages of this build."""
    given = {"description": spec.description, "license": spec.license}
    members: Members = {"name": name, "version": version, "description": f"The native libraries of {name}."}
    members |= {key: value for key, value in own.members.items() if key not in ("name", "version", *_OF_THE_FOLDER)}
    members |= {key: value.strip() for key, value in given.items() if value and value.strip()}
    if url := (spec.repository_url or "").strip():
        members["repository"] = own.table("repository") | {"type": "git", "url": url}
    if not spec.keep_install_scripts:
        members.pop("gypfile", None)
        if own.has_install_script:
            members["scripts"] = {key: text for key, text in own.table("scripts").items() if key not in INSTALL_SCRIPTS}
    keys = {node_key(platform): part for part, platforms in parts.items() for platform in platforms}
    others = {key: value for key, value in own.table("optionalDependencies").items() if not _is_part(key, own, keys)}
    members["optionalDependencies"] = dict(sorted((others | dict.fromkeys(parts, version)).items()))
    return members | {RECORD: {"platforms": dict(sorted(keys.items()))}}


def platform_members(root: Members, name: str, platforms: Sequence[Platform], *, is_direct: bool) -> Members:
    """`is_direct` says that no JavaScript of the user's runs before the binaries are loaded."""
    names = list(filter(None, map(node_names, platforms)))
    libc = {"libc": [LIBCS[platforms[0].os]]} if platforms[0].os in LIBCS else {}
    return {
        "name": name,
        "version": root["version"],
        "description": f"The {' and '.join(map(node_key, platforms))} binaries of {root['name']}.",
        **{key: root[key] for key in _SHARED if key in root},
        "os": [names[0][0]],
        "cpu": [cpu for _, cpu in names],
        **libc,
        "preferUnplugged": True,  # Yarn's Plug'n'Play would leave the binaries in a zip.
        RECORD: {"root": root["name"], "direct": is_direct},
    }


def with_binaries(package: PackageJson, entries: Sequence[Entry]) -> Members:
    """A platform package's members, with the paths of its binaries for the loader, and its only addon as `main`."""
    inside = [entry.at(entry.path.removeprefix("package/")) for entry in entries if entry.path != PACKAGE_JSON]
    addons = sorted({entry.path for entry in inside if is_addon(entry)})
    members = {key: value for key, value in package.members.items() if key not in ("main", RECORD)}
    record = package.record | {"addons": addons, "libraries": library_paths(inside)}
    return members | ({"main": addons[0]} if len(addons) == 1 else {}) | {RECORD: record}


def library_paths(entries: Iterable[Entry]) -> dict[str, str]:
    """The path of each library by its name. Of several with one name, the shortest path counts."""
    paths = sorted((each.path for each in entries if each.blob.native), key=lambda path: (len(path), path))
    return dict(sorted({named.name: path for path in paths[::-1] if (named := library_name(path))}.items()))


def with_moved_targets(value: Any, stubs: Mapping[str, str]) -> Any:
    """`exports` or `imports` with the script of each stub in place of its folder, since they must name files."""
    text = json.dumps(value)
    for path in stubs:
        # A key, which a colon follows, is what users ask for, and stays.
        parts = re.split(f"{re.escape(json.dumps(f'./{path}'))}(?!:)", text)
        text = json.dumps(f"./{path}/index.js").join(parts)
    return json.loads(text)


def _is_part(dependency: str, own: PackageJson, keys: Iterable[str]) -> bool:
    """Whether it is the user's earlier package for a platform that now has one of `pkg`'s, as NAPI-RS lists them."""
    suffix = dependency.removeprefix(own.name)
    return bool(own.name and PLATFORM_SUFFIX.fullmatch(suffix)) and any(f"{suffix}-".startswith(f"-{k}-") for k in keys)
