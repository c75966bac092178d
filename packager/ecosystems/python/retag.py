"""Correct the tags of a finished wheel from its binaries, and report any change."""

from collections.abc import Sequence

from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.ecosystems.python.metadata.names import CPYTHON_EXTENSION, Tags
from packager.ecosystems.python.metadata.tags import platforms_of_tags, promise_of
from packager.ecosystems.python.platform_tag import compute_platform_tag, tag_is_true
from packager.model.entry import Entry, platforms_of

_DERIVED_FROM_BINARIES = ("any", "linux_", "manylinux", "macosx")


def correct_tags(declared: Tags, files: Sequence[Entry], origin: str) -> tuple[Tags, list[Finding]]:
    """The tags that a finished wheel should have.

    A change gives a warning if the declared tags were wrong, and a note if they were only stricter than necessary.
    """
    was_valid = tag_is_true(declared.platform, files)
    tags = Tags(*_choose_interpreter_tags(declared, files), _choose_platform_tag(declared, files, was_valid))
    old, new = "-".join(declared), "-".join(tags)
    if tags == declared:
        return tags, []
    if was_valid and tags[:2] == declared[:2]:
        return tags, [Finding.note(RuleId.BAD_METADATA, origin, f"was tagged {old}; its binaries earn {new}")]
    only_minimum_changed = platforms_of_tags(tags) == platforms_of_tags(declared) and not was_valid
    rule = RuleId.FLOOR_TOO_HIGH if only_minimum_changed else RuleId.WRONG_PLATFORM
    return tags, [Finding.warning(rule, origin, f"was tagged {old}, which its binaries do not keep; it is now {new}")]


def _choose_platform_tag(declared: Tags, files: Sequence[Entry], was_valid: bool) -> str:
    binary_platforms = [set(platforms) for entry in files if (platforms := platforms_of([entry]))]
    # Keep the tag if binaries cannot decide it: pure Python code may be for one system only, and an `any` wheel may
    # choose among several platforms' binaries at run time.
    if not binary_platforms or (declared.platform == "any" and not set.intersection(*binary_platforms)):
        return declared.platform
    if was_valid and not declared.platform.startswith(_DERIVED_FROM_BINARIES):
        return declared.platform
    tag = compute_platform_tag(files, platforms_of_tags(declared) if was_valid else ())
    is_equivalent = promise_of(tag) in map(promise_of, declared.platform.split("."))
    return declared.platform if was_valid and is_equivalent else tag


def _choose_interpreter_tags(declared: Tags, files: Sequence[Entry]) -> tuple[str, str]:
    """The Python and ABI tags. If the extension modules are all named for one CPython version, that one decides."""
    wanted = {match.group("version", "flags") for entry in files if (match := CPYTHON_EXTENSION.search(entry.path))}
    if len(wanted) != 1:
        return declared.python, declared.abi
    version, flags = wanted.pop()
    is_true = declared.python == f"cp{version}" and declared.abi.startswith(f"cp{version}")
    return (declared.python, declared.abi) if is_true else (f"cp{version}", f"cp{version}{flags}")
