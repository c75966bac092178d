"""Build Markdown in which untrusted text is shown literally."""

import re
from collections.abc import Iterable, Sequence


def code(text: str) -> str:
    """Format text as inline code, the only context in which GitHub does not render links, mentions, emoji or HTML."""
    text = re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029]+", " ", text).strip()
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if len(fence) > 1 else ""
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def code_block(text: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}\n{fence}"


def is_one_line(text: str) -> bool:
    """Whether text has no control character, line break or undecodable byte.

    `str.isprintable` would also refuse no-break spaces, joined emoji and characters newer than this Python.
    """
    return not re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", text)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table whose body cells are shown literally, as inline code."""
    lines = [header, ["---"] * len(header), *([code(cell).replace("|", "\\|") for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
