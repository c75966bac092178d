"""Promote wheels. Their tags stay as they are, since the binaries do."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from packager.containers.content import pieces
from packager.core.limits import METADATA_SIZE
from packager.ecosystems.ecosystem import is_prerelease_version
from packager.ecosystems.python.contents import lay_out_contents, read_contents
from packager.ecosystems.python.format import EMBEDDED_SBOM
from packager.ecosystems.python.metadata.headers import header_value
from packager.ecosystems.python.metadata.record import dist_info_of, with_dist_info_file, with_record
from packager.ecosystems.python.pins import with_moved_pins
from packager.ecosystems.shared.promotion import NightlyFile, PromotedFile, Promotion
from packager.model.entry import Entry

_VERSION_MODULE = re.compile(r"(?:^|/)(?:__init__|__about__|\w*version\w*)\.pyi?$")
_ASSIGNMENT = rb"^((?:(?:__version__|version|VERSION)(?: *: *str)? *= *)+['\"])%s(?=['\"])"
_TUPLE_ASSIGNMENT = re.compile(rb"^((?:(?:__version_tuple__|version_tuple) *= *)+)\(.*\)", re.MULTILINE)
_PART_OF_ONE_BUILD = re.compile(r"(?:g|git)?(?=.*\d)[0-9a-f]{7,}|dirty")
"""A part of a local version that holds a commit or a date."""
_SIGNATURES = ("RECORD.jws", "RECORD.p7s")


def promote(files: Sequence[NightlyFile], promotion: Promotion) -> Iterator[PromotedFile]:
    wheels = [read_contents(file.tree, None) for file in files]
    old_versions = [header_value(wheel.metadata, "Version") for wheel in wheels]
    versions = [_final_version(old, promotion) for old in old_versions]
    pinned = with_moved_pins(wheels, versions)
    for file, before, wheel, old, new in zip(files, wheels, pinned, old_versions, versions, strict=True):
        if (old, before.metadata) == (new, wheel.metadata):
            yield file.promoted(file.name, coordinates=file.artifact.coordinates)
            continue
        modules = tuple(_with_final_version(entry, old, new) for entry in wheel.files)
        laid_out = lay_out_contents(replace(wheel, files=modules), wheel.name, new)
        entries = with_record(laid_out.tree.entries, dist_info_of(laid_out.tree))
        plan = file.promoted(laid_out.name, entries, laid_out.coordinates).plan
        own_files = {entry.path for entry in wheel.dist_info}
        if EMBEDDED_SBOM in own_files:
            from packager.signatures.sbom import make_sbom

            plan = with_dist_info_file(plan, EMBEDDED_SBOM, make_sbom(plan, "pypi", None, None))
        signed_with = None if own_files.isdisjoint(_SIGNATURES) else "PROFILE"
        yield PromotedFile(file, replace(plan, findings=wheel.findings), signed_with)


def _final_version(old: str, promotion: Promotion) -> str:
    """A local part that tells variants apart, such as `+cu126`, stays."""
    new, local = promotion.new.pep440, old.partition("+")[2]
    kept = [part for part in local.split(".") if part and not _PART_OF_ONE_BUILD.fullmatch(part)]
    return f"{new}+{'.'.join(kept)}" if kept and "+" not in new else new


def _with_final_version(entry: Entry, old: str, new: str) -> Entry:
    """Change a module's `__version__ = "<old>"`. A final version is left, since a vendored package may have it too."""
    if not (_VERSION_MODULE.search(entry.path) and is_prerelease_version(old)) or entry.blob.size > METADATA_SIZE:
        return entry
    assignment = re.compile(_ASSIGNMENT % re.escape(old).encode(), re.MULTILINE)
    source, changes = assignment.subn(lambda match: match[1] + new.encode(), b"".join(pieces(entry.blob)))
    if not changes:
        return entry
    parts = tuple(int(part) if part.isdigit() else part for part in re.findall(r"[a-z]+\d*|\d+", new))
    return entry.with_content(_TUPLE_ASSIGNMENT.sub(lambda match: match[1] + repr(parts).encode(), source))
