"""A difference between two builds that affects their users."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from packager.core.text import count

Topic = Literal["package", "platform", "file", "export", "gpu", "floor", "dependency", "soname", "size", "unexamined"]
Effect = Literal["loss", "change", "gain"]


@dataclass(frozen=True, slots=True)
class Difference:
    """A `loss` breaks something that worked for some users. A `change` is noticeable, but breaks nothing."""

    subject: Topic
    effect: Effect
    message: str
    items: tuple[str, ...] = ()
    """The complete list of the files, symbols or libraries concerned."""
    platform: str | None = None
    path: str | None = None
    package: str = ""
    allowed: bool = False
    """It is a loss that `--allow` has accepted, and so counts as a change."""


def losses_first(differences: Iterable[Difference]) -> list[Difference]:
    return sorted(differences, key=lambda difference: get_args(Effect).index(difference.effect))


def counted(subject: Topic, effect: Effect, items: Sequence[str], noun: str, word: str) -> Iterator[Difference]:
    """A difference such as "2 files are gone", if there are any items."""
    if items:
        message = f"{count(len(items), noun)} {'is' if len(items) == 1 else 'are'} {word}"
        yield Difference(subject, effect, message, tuple(items))
