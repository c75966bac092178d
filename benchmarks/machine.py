"""Describe what the benchmark ran on."""

import os
import platform
import re
import tomllib
from pathlib import Path

WITHOUT_SHA = {"OPENSSL_ia32cap": ":~0x20000000"}
"""Makes OpenSSL, and so Python's `hashlib`, ignore the SHA instructions of an x64 processor."""

START = "These figures are for `pkg` "


def describe() -> str:
    cpu = Path("/proc/cpuinfo").read_text(encoding="utf-8")
    model = named[1] if (named := re.search(r"^model name\s*: (.+)", cpu, re.MULTILINE)) else platform.machine()
    sha = "with" if re.search(r"\b(?:sha_ni|sha2)\b", cpu) else "without"
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return (
        f"{START}{project['version']} on {os.cpu_count()} cores of an {model} {sha} SHA instructions, "
        f"with {system} and Python {platform.python_version()}."
    )
