"""Paddle's `version.txt`, in which its build records how it was configured."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from packager.binaries.facts import version_key
from packager.core.file_names import file_name
from packager.linking.package_view import PackageView
from packager.model.policy import Version

_SWITCH = {"on": True, "true": True, "yes": True, "1": True, "off": False, "false": False, "no": False, "0": False}


@dataclass(frozen=True, slots=True)
class BuildRecord:
    path: str
    values: dict[str, str]
    """All in lower case."""

    def switch(self, *names: str) -> bool | None:
        """The first of these CMake options that is recorded."""
        return next((_SWITCH.get(self.values[name.lower()]) for name in names if name.lower() in self.values), None)

    def version_of(self, product: str) -> Version | None:
        match = re.match(r"v?(\d{1,4}(?:\.\d{1,4})*)", self.values.get(f"{product.lower()} version", ""))
        return version_key(match[1]) if match else None


def build_records(view: PackageView) -> Iterator[BuildRecord]:
    """Those at the top of the package or of a platform's folder. Other projects' `version.txt` have no such keys."""
    for entry in view.descriptions:
        if file_name(entry.path).lower() == "version.txt" and entry.path.count("/") <= 2:
            pairs = (re.split("[:=]", line, maxsplit=1) for line in view.text_of(entry).lower().splitlines())
            values = {" ".join(pair[0].split()): pair[1].strip() for pair in pairs if len(pair) == 2}
            yield BuildRecord(entry.path, values)
