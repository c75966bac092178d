"""`unreachable-dependency` for users' binaries, which would import a library by a name that it is not installed as."""

from collections.abc import Iterator

from packager.checks.served import mendable
from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.linking.package_view import PackageView


def unusable_sonames(view: PackageView) -> Iterator[Finding]:
    for placed in (each for each in view.binaries if view.format.is_linked_by_users(each.path)):
        soname, required = placed.binary.soname, view.format.required_soname(placed.path)
        if placed.binary.format == "elf" and required and soname != required:
            fault = f"has the SONAME {soname}" if soname else "has no SONAME"
            message = (
                f"{fault}, but is installed only as {required}, so code that links it will not load; "
                f"link it with -Wl,-soname,{required}"
            )
            yield mendable(Finding.error(RuleId.UNREACHABLE_DEPENDENCY, placed.path, message, cause=message), placed)
