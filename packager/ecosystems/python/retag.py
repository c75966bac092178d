"""The tags that a wheel is given, and what is said when a finished one's have to change."""

import re
from collections.abc import Sequence

from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.ecosystems.python.metadata.names import Tags
from packager.ecosystems.python.metadata.tags import platforms_of_tags, promise_of
from packager.ecosystems.python.platform_tag import compute_platform_tag, tag_is_true
from packager.model.entry import Entry, platforms_of

_FOR_ONE_CPYTHON = re.compile(r"\.(?:cpython-|cp)(?P<version>3\d+)(?P<flags>[a-z]*)-[^./]+\.(?:so|pyd)$")
_DERIVED_FROM_BINARIES = ("any", "linux_", "manylinux", "macosx")


def retagged(claimed: Tags, files: Sequence[Entry], origin: str) -> tuple[Tags, list[Finding]]:
    """A finished wheel's true tags: with a warning if its own were false, and a note if they were only modest."""
    was_true = tag_is_true(claimed.platform, files)
    tags = Tags(*_interpreter(claimed, files), _platform(claimed, files, was_true))
    old, new = "-".join(claimed), "-".join(tags)
    if tags == claimed:
        return tags, []
    if was_true and tags[:2] == claimed[:2]:
        return tags, [Finding.note(RuleId.BAD_METADATA, origin, f"was tagged {old}; its binaries earn {new}")]
    only_the_floor = platforms_of_tags(tags) == platforms_of_tags(claimed) and not was_true
    rule = RuleId.FLOOR_TOO_HIGH if only_the_floor else RuleId.WRONG_PLATFORM
    return tags, [Finding.warning(rule, origin, f"was tagged {old}, which its binaries do not keep; it is now {new}")]


def _platform(claimed: Tags, files: Sequence[Entry], was_true: bool) -> str:
    served = [set(platforms) for entry in files if (platforms := platforms_of([entry]))]
    # Python code can be for one system without a binary to show it, or choose among several platforms' binaries.
    if not served or (claimed.platform == "any" and not set.intersection(*served)):
        return claimed.platform
    if was_true and not claimed.platform.startswith(_DERIVED_FROM_BINARIES):
        return claimed.platform
    tag = compute_platform_tag(files, platforms_of_tags(claimed) if was_true else ())
    says_as_much = promise_of(tag) in map(promise_of, claimed.platform.split("."))
    return claimed.platform if was_true and says_as_much else tag


def _interpreter(claimed: Tags, files: Sequence[Entry]) -> tuple[str, str]:
    """An extension module's file name says which CPython alone will import it."""
    wanted = {match.group("version", "flags") for entry in files if (match := _FOR_ONE_CPYTHON.search(entry.path))}
    if len(wanted) != 1:
        return claimed.python, claimed.abi
    version, flags = wanted.pop()
    is_true = claimed.python == f"cp{version}" and claimed.abi.startswith(f"cp{version}")
    return (claimed.python, claimed.abi) if is_true else (f"cp{version}", f"cp{version}{flags}")
