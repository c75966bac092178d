"""What import-linter cannot see of the architecture."""

import ast
import tomllib

from packager.destinations.table import DESTINATIONS
from packager.ecosystems.table import ECOSYSTEMS
from tests.support.tools import ROOT

SOURCE = ROOT / "packager"
TOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]


def folders(top):
    return {path.parent.relative_to(top).as_posix() for path in top.rglob("__init__.py")}


def words_compared(path):
    """The strings that a module compares something with."""
    comparisons = (node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Compare))
    return {part.value for node in comparisons for part in ast.walk(node) if isinstance(part, ast.Constant)}


def test_the_engine_never_tests_the_name_of_a_format_or_a_destination():
    names = {name for row in ECOSYSTEMS for name in (row.format.name, row.options.kind, *row.companion_kinds)}
    names |= {row.format.suffix for row in ECOSYSTEMS if row.format.is_package}
    names |= {row.scheme for row in DESTINATIONS}
    engine = (
        path for path in SOURCE.rglob("*.py") if path.relative_to(SOURCE).parts[0] not in ("ecosystems", "destinations")
    )
    assert {path.name: found for path in engine if (found := words_compared(path) & names)} == {}


def test_every_folder_of_the_source_is_in_the_distribution():
    listed = TOOLS["setuptools"]["packages"]
    inside = {f"packager.{folder.replace('/', '.')}".removesuffix("..") for folder in folders(SOURCE)}
    assert set(listed) == inside | {"packager.layouts", "packager.signing"}


def test_import_linter_protects_every_ecosystem():
    [contract] = [each for each in TOOLS["importlinter"]["contracts"] if each["type"] == "protected"]
    assert set(contract["protected_modules"]) == {type(row).__module__.rpartition(".")[0] for row in ECOSYSTEMS}


def test_the_test_folders_mirror_the_source():
    own = {"compatibility", "fuzzing", "project", "support", "layouts", "signing"}
    assert folders(ROOT / "tests") - folders(SOURCE) == own
