"""Replace a nightly's stamp by the final version, in a name that a template or the user made.

Some spellings of a stamp can mean only that build, because they hold its time or its commit. Others, such as the
`1.2.0` of `--version 1.2.0 --nightly`, may also be some other project's version.
"""

import re
from collections.abc import Mapping
from contextlib import suppress

from packager.core.errors import PkgError
from packager.core.stamp import bare_version
from packager.ecosystems.shared.promotion import Promotion

_SPELLINGS = ("maven", "pep440", "nuget")


def final_name(name: str, promotion: Promotion) -> str:
    """A file's final name. A plain version in it changes only if nothing else there names the build."""
    if (renamed := without_nightly(name, promotion)) != name:
        return renamed
    return with_last_replaced(name, plain_spellings(promotion))


def without_nightly(name: str, promotion: Promotion) -> str:
    """Replace the spellings that can mean only the nightly, and drop its time."""
    if promotion.old is None:
        return name
    name = with_replaced(name, unique_spellings(promotion))
    time = promotion.old.short_time
    return re.sub(rf"(?<![^/]){time}[-_.](?=[^.]+\.)|[-_.]{time}(?!\d)", "", name)


def unique_spellings(promotion: Promotion) -> dict[str, str]:
    """The final form of each spelling that can mean only the nightly."""
    old, new = promotion.old, promotion.new
    if old is None:
        return {}
    spellings = {f"{old.describe}-{old.short_time}": new.describe}
    if bare_version(old.describe) != old.version:
        spellings[old.describe] = new.describe
    return spellings if old.phase == "at" else spellings | _package_versions(promotion)


def plain_spellings(promotion: Promotion) -> dict[str, str]:
    """The final form of each spelling that is only a version, such as `v1.2.0` or `1.2.0-rc1`."""
    old, new = promotion.old, promotion.new
    if old is None or bare_version(old.describe) != old.version:
        return {}
    spellings = {old.describe: new.version if old.describe == old.version else new.describe}
    return _package_versions(promotion) | spellings if old.phase == "at" else spellings


def with_replaced(text: str, spellings: Mapping[str, str]) -> str:
    return _pattern(spellings).sub(lambda match: spellings[match[0]], text)


def with_last_replaced(text: str, spellings: Mapping[str, str]) -> str:
    """Replace only the last, since the start of a name is often that of an input, with its own version."""
    if not (matches := list(_pattern(spellings).finditer(text))):
        return text
    last = matches[-1]
    return text[: last.start()] + spellings[last[0]] + text[last.end() :]


def _package_versions(promotion: Promotion) -> dict[str, str]:
    versions: dict[str, str] = {}
    for spelling in _SPELLINGS:
        with suppress(PkgError):  # Not every version has a spelling in every ecosystem.
            versions.setdefault(getattr(promotion.old, spelling), getattr(promotion.new, spelling))
    return versions


def _pattern(spellings: Mapping[str, str]) -> re.Pattern[str]:
    """Matches each spelling, the longest first, where it is not a part of a longer version."""
    choices = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<!\d)(?<!\d\.)(?:{choices})(?!\.?\d)")
