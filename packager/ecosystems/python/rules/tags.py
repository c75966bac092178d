"""Rules on a wheel's platform tag that go beyond those for every format with such tags."""

from collections import defaultdict
from collections.abc import Iterator

from packager.binaries.facts import version_key
from packager.checks.floors import promised_floors
from packager.core.file_names import is_extension_module
from packager.core.finding import Finding
from packager.core.platforms import Platform
from packager.core.rule_ids import RuleId
from packager.core.text import listed
from packager.ecosystems.python.format import WHEEL
from packager.ecosystems.python.metadata.tags import SKIPPED_MACOS
from packager.linking.package_view import PackageView
from packager.linking.places import place_of
from packager.model.entry import Entry


def native_code_in_pure_wheel(view: PackageView) -> Iterator[Finding]:
    """Report a wheel tagged `any` whose libraries are all for one platform. One with libraries for several is valid."""
    by_platforms: dict[tuple[Platform, ...], list[Entry]] = defaultdict(list)
    for entry in view.code if WHEEL.is_installed_everywhere(view.tree.name) else ():
        if entry.blob.native and entry.blob.native[0].role == "library" and not place_of(view, entry.path):
            by_platforms[entry.blob.platforms].append(entry)
    if len(by_platforms) == 1:
        ((platforms, libraries),) = by_platforms.items()
        library = max(libraries, key=lambda entry: is_extension_module(entry.path))
        message = (
            f"is built for {listed(platforms)}, but the tag `any` has pip install the wheel everywhere; "
            "`pkg wheel` gives it the tag that it earns"
        )
        yield Finding.error(RuleId.WRONG_PLATFORM, library.path, message)


def rounded_past_macos_15(view: PackageView) -> Iterator[Finding]:
    """Warn if a minimum macOS such as 15.5 rounds the tag up to macOS 26.

    Compilers take such a minimum from the build machine unless they are given one.
    """
    if not (binaries := [placed for placed in view.binaries if placed.binary.macos]):
        return
    newest = max(binaries, key=lambda placed: version_key(placed.binary.macos or "0"))
    major, *rest = version_key(newest.binary.macos or "0")
    for oldest, source in sorted(promised_floors(view, newest.binary, "macos"))[:1]:
        if any(rest) and oldest[0] > major and oldest[0] >= SKIPPED_MACOS.stop:
            message = (
                f"needs macOS {newest.binary.macos}, and no tag can say a minor version, so with {source} installers "
                f"take the wheel only on macOS {oldest[0]} or later; build it with MACOSX_DEPLOYMENT_TARGET={major}.0"
            )
            yield Finding.warning(RuleId.FLOOR_TOO_HIGH, newest.path, message)
