"""`duplicate-rpath`: a Mach-O file with one `LC_RPATH` twice."""

from collections import Counter
from collections.abc import Iterator

from packager.binaries.facts import Binary, version_key
from packager.checks.served import load_failure, mendable, served_binaries
from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.core.text import dotted, listed
from packager.linking.package_view import PackageView

_FIRST_STRICT_VERSIONS = {
    "osx": ("macOS", (15, 4)),
    "maccatalyst": ("Mac Catalyst", (18, 4)),
    "ios": ("iOS", (18, 4)),
    "tvos": ("tvOS", (18, 4)),
    "watchos": ("watchOS", (11, 4)),
    "visionos": ("visionOS", (2, 4)),
}
"""From this version on, dyld refuses a duplicate in a file that was linked with this version's SDK or a later one."""


def duplicate_rpaths(view: PackageView) -> Iterator[Finding]:
    for placed in served_binaries(view, _repeated_paths):
        binary, repeated = placed.binary, _repeated_paths(placed.binary)
        system, first = _FIRST_STRICT_VERSIONS[binary.platform.device.os]
        # dyld's arithmetic wraps around for a macOS file that names no SDK, so that it counts as very new.
        is_refused = version_key(binary.sdk) >= first if binary.sdk else binary.platform.os == "osx"
        effect = f"{system} {dotted(first)} refuses"
        if not is_refused:
            effect += " in files linked with its SDK or a later one"
        message = (
            f"has the LC_RPATH {listed(repeated)} more than once, which {effect}; pass each -rpath once, or "
            "remove the repeats with `install_name_tool -delete_rpath` and sign it again"
        )
        finding = load_failure(view, placed, RuleId.DUPLICATE_RPATH, message, is_certain=is_refused, cause=effect)
        yield mendable(finding, placed)


def _repeated_paths(binary: Binary) -> list[str]:
    if binary.format != "macho" or binary.platform.device.os not in _FIRST_STRICT_VERSIONS:
        return []
    return [path for path, times in Counter(binary.search_paths).items() if times > 1]
