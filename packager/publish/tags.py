"""Which names can be the tag of a release."""

import re

from packager.core.errors import UsageError
from packager.core.file_names import require_file_name


def require_tag(tag: str) -> None:
    """Raise unless the name is valid both as a git tag and as a folder name."""
    if not re.fullmatch(r"(?!.*\.\.)\w[\w.+-]*(?<!\.)(?<!\.lock)", tag, re.ASCII):
        raise UsageError(f"`{tag}` cannot be a release's tag", hint="use letters, digits and ._+-")
    require_file_name(tag, "the tag is")
