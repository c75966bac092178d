"""`pkg diff --allow`: the losses that the user intends."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

from packager.core.errors import UsageError, nearest
from packager.core.file_names import matches
from packager.core.platforms import spelled
from packager.diffs.differences import Difference, Topic
from packager.model.policy import split_allowances


class AllowedLoss(NamedTuple):
    subject: str
    glob: str = ""
    """Empty if every loss of this subject is allowed."""


def parse_allowed_losses(typed: Iterable[str]) -> tuple[AllowedLoss, ...]:
    allowed = []
    for word, glob in split_allowances(typed):
        if word.lower() not in get_args(Topic):
            raise UsageError(f"`{word}` in --allow is not a subject", hint=nearest(word, get_args(Topic)))
        allowed.append(AllowedLoss(word.lower(), glob))
    return tuple(allowed)


def accept_losses(
    differences: Iterable[Difference], allowed: Sequence[AllowedLoss], remaining: Collection[str]
) -> list[Difference]:
    """Turn the allowed losses into changes. `remaining` are the platforms that the new build has."""

    def is_allowed(loss: Difference) -> bool:
        # Where each platform has a package of its own, dropping a platform drops that package.
        is_of_lost_platforms = loss.subject == "package" and loss.items and set(loss.items).isdisjoint(remaining)
        return _covers(allowed, loss.subject, loss) or bool(is_of_lost_platforms and _covers(allowed, "platform", loss))

    return [
        replace(each, effect="change", allowed=True) if each.effect == "loss" and is_allowed(each) else each
        for each in differences
    ]


def _covers(allowed: Sequence[AllowedLoss], subject: str, loss: Difference) -> bool:
    """Whether a glob matches the loss's platform, path or package, or the globs together match all its items."""
    globs = [each.glob for each in allowed if each.subject == subject]
    globs += [str(platform) for glob in globs for platform in spelled(glob)]
    names = filter(None, [loss.platform, loss.path, loss.package])
    if "" in globs or any(matches(name, globs) for name in names):
        return True
    return bool(loss.items) and all(matches(item, globs) for item in loss.items)
