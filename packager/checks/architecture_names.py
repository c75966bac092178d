"""`wrong-platform` where a file's name gives an architecture but no system, as `libx_aarch_64.so` does."""

from collections.abc import Iterator

from packager.core.file_names import file_name
from packager.core.finding import Finding
from packager.core.platforms import strictly_named_in
from packager.core.regex import Regex
from packager.core.rule_ids import RuleId
from packager.core.text import listed
from packager.linking.package_view import PackageView
from packager.linking.places import architecture_folder, place_of

# The spellings of netty and os-maven-plugin, which always mean the machine that a library runs on. Other spellings may
# be what the library emulates or compiles for, as in `libunwind-aarch64.so`.
_ARCHITECTURES = {
    "aarch_64": "arm64",
    "arm_32": "arm",
    "x86_32": "x86",
    "ppc_64": "ppc64",
    "ppcle_64": "ppc64le",
    "s390_64": "s390x",
    "loongarch_64": "loongarch64",
}
_WORD = Regex(rf"(?<![a-z0-9])(?:{'|'.join(_ARCHITECTURES)})(?![a-z0-9])")


def wrong_architectures(view: PackageView) -> Iterator[Finding]:
    """Check the libraries whose platform nothing else declares: no loader, folder or package name."""
    for entry in () if view.declared_platforms else view.code:
        name = file_name(entry.path)
        if not (entry.blob.native and entry.blob.native[0].role == "library" and (word := _WORD.search(name.lower()))):
            continue
        if place_of(view, entry.path) or architecture_folder(entry.path) or strictly_named_in(name):
            continue
        arch = _ARCHITECTURES[word[0]]
        if all(platform.arch != arch for platform in entry.blob.platforms):
            message = (
                f"is built for {listed(entry.blob.platforms)}, but `{word[0]}` is for {arch}, "
                "whose users cannot load it; take it from that architecture's build"
            )
            yield Finding.error(RuleId.WRONG_PLATFORM, entry.path, message)
