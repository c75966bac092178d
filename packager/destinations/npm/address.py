"""Find the registry in npm's own configuration, for a `--to npm` that names none."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from packager.core.errors import PkgError
from packager.core.programs import MissingProgramError, run_program
from packager.destinations.access import require_web_address
from packager.destinations.npm.package import Package

_HINT = "name the registry, as in --to npm:URL"
_TIME_LIMIT = 120


def configured_registry(packages: Sequence[Package]) -> str:
    """The registry to which `npm publish` would send the packages. They must all have the same one."""
    npm_setting = cache(_npm_setting)
    registries = {package: _registry_of(package, npm_setting) for package in packages}
    if len(set(registries.values())) > 1:
        details = [f"{package}: {url}" for package, url in registries.items()]
        raise PkgError("npm is configured with several registries for these packages", details=details, hint=_HINT)
    return registries[packages[0]]


def _registry_of(package: Package, npm_setting: Callable[[str], str | None]) -> str:
    """As in npm, the setting for a scope beats the general one, and for each of them `publishConfig` comes first."""
    for key in [f"{package.scope}:registry", "registry"] if package.scope else ["registry"]:
        if url := package.setting(key):
            return require_web_address(url, f"`{key}` in the publishConfig of {package}").rstrip("/")
        if url := npm_setting(key):
            return require_web_address(url, f"npm's setting `{key}`").rstrip("/")
    raise PkgError("npm is configured with no registry", hint=_HINT)


def _npm_setting(key: str) -> str | None:
    # `npm config` fails inside a workspace. The workspace's root has the .npmrc that applies to it.
    value = _ask_npm("config", "get", key, folder=Path(_ask_npm("prefix")))
    return None if value in ("", "undefined") else value


def _ask_npm(*arguments: str, folder: Path | None = None) -> str:
    command = ["npm", *arguments, "--no-update-notifier", "--no-json"]
    try:
        result = run_program(command, folder=folder, timeout=_TIME_LIMIT, separate_errors=True)
    except MissingProgramError:
        raise PkgError("`--to npm` asks npm for its registry, and there is no npm on PATH", hint=_HINT) from None
    if result.status != 0:
        message = f"`npm {' '.join(arguments)}` {result.how_it_ended}"
        raise PkgError(message, details=result.errors.splitlines()[:5], hint=_HINT)
    return result.output.strip()
