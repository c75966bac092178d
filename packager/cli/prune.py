"""`pkg prune`."""

from packager.cli import console
from packager.cli.command import command
from packager.core.text import count
from packager.destinations.options import PruneRequest


@command(
    PruneRequest,
    examples=["pkg prune --keep 10 --dry-run", "pkg prune --older-than 30d --keep 3 --to github --to azure:nightlies"],
)
def prune(request: PruneRequest) -> None:
    """Remove old prereleases with their files and tags.

    Only prereleases that pkg made are removed: never a full release, a rolling one or the newest. Files that
    other people have added stay. On GitHub, which cannot delete a release without them, their release stays too.
    In a monorepo, each run counts and removes only the prereleases of one --tag-prefix, or those of none.
    """
    from packager.steps import prune as step

    pruned = step.prune(request)
    removed = [
        {"tag": each.tag, "destination": each.destination, "published": each.published and each.published.isoformat()}
        for each in pruned
    ]
    console.result({"removed": removed}, "\n".join(f"{each.destination}  {each.tag}" for each in pruned))
    console.say(f"{'would remove' if request.dry_run else 'removed'} {count(len(pruned), 'prerelease')}")
