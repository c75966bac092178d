"""Which names can be the tag of a release."""

from packager.core.errors import UsageError
from packager.core.file_names import require_file_name
from packager.core.tag_prefix import is_tag_name


def require_tag(tag: str) -> None:
    """Raise unless the name is valid both as a git tag and as a path that stays inside a folder."""
    if not is_tag_name(tag):
        raise UsageError(f"`{tag}` cannot be a release's tag", hint="use letters, digits and ._+-, and / between names")
    if tag.startswith("refs/"):
        raise UsageError(f"`{tag}` cannot be a release's tag", hint="give the tag's own name, without refs/tags/")
    for part in tag.split("/"):
        require_file_name(part, "the tag is" if part == tag else "the tag has")
