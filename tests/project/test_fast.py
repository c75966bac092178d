"""Which tests `pytest --fast` runs, and what it says of the others."""

import os
import sys

import pytest

from tests.support.files import write_tree
from tests.support.tools import ROOT, run

pytestmark = pytest.mark.slow

ORDINARY = """
import socket
import pytest
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.tools import run

def test_with_git_and_pkg():
    run("git", "--version")
    assert "no command" in pkg("unknown", status=2).stderr

def test_with_a_compiler():
    library("engine", "linux-x64")

def test_with_a_tool():
    run("java", "-version")

def test_with_a_tool_that_pkg_starts():
    pkg("archive", "tree", "--version", "1.0")
    pkg("sign", "--with", "profile.toml")

def test_with_a_server():
    socket.create_server(("127.0.0.1", 0))

@pytest.mark.slow
def test_that_is_slow():
    pass

def test_for_another_system():
    pytest.skip("not here")
"""
PROFILE = """
format = 1
stage = "detached"
suffix = ".sig"
sign = ["cp", "{file}", "{signature}"]
verify = ["cmp", "{file}", "{signature}"]
"""


def run_fast(source):
    write_tree(".", {"test_it.py": source, "pytest.ini": "[pytest]\nmarkers = slow\n"})
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    options = ["-p", "tests.support.fast", "--fast", "--basetemp", "temporary"]
    return run(sys.executable, "-m", "pytest", *options, env=environment | {"PYTHONPATH": str(ROOT)}, check=False)


def test_tests_that_need_something_are_left_out_and_counted():
    write_tree(".", {"tree/a.txt": "a", "profile.toml": PROFILE})
    assert " 1 passed, 1 skipped, 5 left out in " in run_fast(ORDINARY).stdout


def test_a_test_that_starts_a_program_by_itself_fails_with_advice():
    result = run_fast("import subprocess\ndef test_it(): subprocess.run(['ls'])")
    assert result.returncode == 1
    assert "Under --fast, PATH has only git" in result.stdout


def test_a_module_cannot_be_left_out_uncounted():
    result = run_fast("from tests.support.tools import tool\ntool('java')")
    assert result.returncode == 2
    assert "importing this module needs java" in result.stdout
