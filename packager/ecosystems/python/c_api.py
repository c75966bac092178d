"""Which CPython exports which C symbols, and which of them are part of the stable ABI."""

import functools
import tomllib

from packager.core.resources import package_folder
from packager.ecosystems.python.metadata.interpreters import Interpreter


def is_cpython_symbol(name: str) -> bool:
    """Other libraries name their functions `Py*` too, so the prefix is not enough."""
    return name.startswith(("Py", "_Py")) and (name in _exporters() or stable_since(name) is not None)


def is_missing_from(interpreter: Interpreter, name: str) -> bool:
    """Whether this CPython certainly lacks a symbol. False where `cpython_exports.toml` cannot tell."""
    oldest, builds = min(_builds()), _exporters().get(name, frozenset())
    if interpreter in builds:
        return False
    if (since := stable_since(name)) and since <= interpreter.version:
        return False
    if interpreter.version < oldest.version:
        return since is not None and bool(builds) and oldest not in builds
    # A stable symbol that no listed build has is either newer than all of them, or only for Windows.
    return interpreter in _builds() and (bool(builds) or (since is not None and since > max(_builds()).version))


def stable_since(name: str) -> tuple[int, int] | None:
    """The version that added a symbol to the stable ABI. None if it is no part of it."""
    return _stable_abi().get(name)


@functools.cache
def _stable_abi() -> dict[str, tuple[int, int]]:
    import abi3info  # type: ignore[import-untyped]

    added = {symbol.name: each.added for symbol, each in abi3info.FUNCTIONS.items()}
    added |= {symbol.name: each.added for symbol, each in abi3info.DATAS.items()}
    return {name: (version.major, version.minor) for name, version in added.items()}


@functools.cache
def _exporters() -> dict[str, frozenset[Interpreter]]:
    table = tomllib.loads((package_folder(__package__) / "cpython_exports.toml").read_text(encoding="utf-8"))
    groups = ((frozenset(map(_parse_build, builds.split())), names) for builds, names in table.items())
    return {name: builds for builds, names in groups for name in names.split()}


@functools.cache
def _builds() -> frozenset[Interpreter]:
    return _exporters()["Py_Initialize"]


def _parse_build(text: str) -> Interpreter:
    major, minor = map(int, text.removesuffix("t").split("."))
    return Interpreter((major, minor), is_free_threaded=text.endswith("t"))
