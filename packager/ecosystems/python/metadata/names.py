"""The names of wheels and of distributions."""

import re
from itertools import product
from typing import NamedTuple, Self

import msgspec


class Tags(NamedTuple):
    """The three tags of a file name. Each may list several, with dots between them."""

    python: str
    abi: str
    platform: str

    @property
    def expanded(self) -> list[str]:
        """Every combination, as the WHEEL file lists them."""
        return ["-".join(tag) for tag in product(*(part.split(".") for part in self))]

    @property
    def platform_tags(self) -> list[str]:
        return self.platform.split(".")


class WheelName(msgspec.Struct, frozen=True):
    """The parts of `DISTRIBUTION-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl`, as they are spelled there."""

    distribution: str
    version: str
    build: str | None
    tags: Tags
    """In lower case."""

    @classmethod
    def split(cls, file_name: str) -> Self | None:
        """None if the name has too few parts. This accepts names that pip refuses, so that they can be repaired."""
        parts = file_name[: -len(".whl")].split("-")
        if len(parts) < 5 or not file_name.lower().endswith(".whl"):
            return None
        return cls(parts[0], parts[1], "-".join(parts[2:-3]) or None, Tags(*map(str.lower, parts[-3:])))

    def __str__(self) -> str:
        return "-".join(filter(None, [self.distribution, self.version, self.build, *self.tags])) + ".whl"

    @property
    def is_well_formed(self) -> bool:
        """Whether the tags have only letters, digits, _ and dots, and a build tag starts with a digit."""
        has_plain_tags = all(re.fullmatch(r"[\w.]+", tag) for tag in self.tags)
        return bool(
            self.distribution and self.version and has_plain_tags and re.fullmatch(r"(\d[\w.]*)?", self.build or "")
        )

    @property
    def dist_info(self) -> str:
        return f"{self.distribution}-{self.version}.dist-info"

    @property
    def data_folder(self) -> str:
        return f"{self.distribution}-{self.version}.data"


def normalised(distribution: str) -> str:
    """A distribution's name as file names spell it."""
    return re.sub(r"[-_.]+", "_", distribution).lower()
