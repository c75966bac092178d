"""Tag prefixes, such as `engine/` or `engine-`, which tell the components of a monorepo apart."""

from typing import Any

from packager.core.options import option


def tag_prefix_option(help_text: str) -> Any:
    return option(help_text, "", metavar="PREFIX")


def with_prefix(tag: str, prefix: str) -> str:
    """The tag that the user means, who may have typed it with or without the prefix."""
    return tag if tag.startswith(prefix) else prefix + tag
