"""Read, move and delete tags. GitHub ignores a release's target if the tag exists, so tags are checked directly."""

from urllib.parse import quote

import msgspec

from packager.destinations.github.api import GitHubApi

_NESTED_TAGS = 8
_EMPTY_REPOSITORY = 409


class _Target(msgspec.Struct, frozen=True):
    type: str
    sha: str


class _Pointer(msgspec.Struct, frozen=True):
    """A ref, or an annotated tag."""

    object: _Target


def fetch_tag_commit(api: GitHubApi, tag: str) -> str | None:
    pointer = api.get(f"git/ref/tags/{quote(tag)}", _Pointer, absent=(404, _EMPTY_REPOSITORY))
    for _ in range(_NESTED_TAGS):
        if pointer and pointer.object.type == "tag":
            pointer = api.get(f"git/tags/{pointer.object.sha}", _Pointer, absent=())
    return pointer.object.sha if pointer else None


def fetch_branch_commit(api: GitHubApi, branch: str) -> str | None:
    pointer = api.get(f"git/ref/heads/{quote(branch)}", _Pointer, absent=(404, _EMPTY_REPOSITORY))
    return pointer.object.sha if pointer else None


def has_commit(api: GitHubApi, commit: str) -> bool:
    return api.get(f"git/commits/{commit}", dict, absent=(404, _EMPTY_REPOSITORY, 422)) is not None


def move_tag(api: GitHubApi, tag: str, commit: str) -> None:
    api.write("PATCH", f"git/refs/tags/{quote(tag)}", _Pointer, {"sha": commit, "force": True})


def delete_tag(api: GitHubApi, tag: str) -> None:
    api.delete(f"git/refs/tags/{quote(tag)}")
