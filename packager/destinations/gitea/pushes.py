"""Wait until Gitea has worked through the push of a tag.

It does that some seconds after `git push` has ended, and then publishes any draft of that tag. So a draft that is
made in between becomes public, with or without its files.
"""

import time
from contextlib import suppress

import msgspec

from packager.destinations.forge.api import RefusedError
from packager.destinations.gitea.api import GiteaApi
from packager.destinations.gitea.tags import fetch_tag_commit

_PAUSE = 0.5
_MOST_POLLS = 16
"""An idle server takes up to three seconds. The wait must end, because an old or imported tag is not in the feed."""


class _Activity(msgspec.Struct, frozen=True):
    op_type: str = ""
    ref_name: str = ""


def wait_for_push(api: GiteaApi, tag: str) -> None:
    if fetch_tag_commit(api, tag) is None or _is_in_feed(api, tag):
        return
    for _ in range(_MOST_POLLS):
        time.sleep(_PAUSE)
        if _is_in_feed(api, tag):
            time.sleep(_PAUSE)  # Gitea writes to the feed just before it updates the releases.
            return


def _is_in_feed(api: GiteaApi, tag: str) -> bool:
    """Whether the repository's activity feed, which has the newest entry first, says that the tag was pushed."""
    with suppress(RefusedError):
        feed = api.get("activities/feeds?limit=50", list[_Activity]) or ()
        kinds = (each.op_type for each in feed if each.ref_name in (tag, f"refs/tags/{tag}"))
        return next((kind for kind in kinds if kind in ("push_tag", "delete_tag")), None) == "push_tag"
    return False
