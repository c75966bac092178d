"""Run the GitHub action: translate its inputs, and the state of the repository, into a `pkg release`."""

import logging
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from packager.core import git
from packager.core.errors import PkgError
from packager.core.file_names import typed_path
from packager.core.scratch import scratch_folder
from packager.core.stamp import bare_version
from packager.core.stamping import StampRequest, choose_tag_prefix, inherited_stamp
from packager.core.tag_prefix import parse_tag_prefix
from packager.core.text import read_text
from packager.destinations.forge.api import RefusedError
from packager.destinations.forge.marker import read_marker, without_marker
from packager.destinations.github.api import RemoteAsset, RemoteRelease
from packager.destinations.github.destination import GitHub
from packager.destinations.github.tags import fetch_branch_commit, fetch_tag_commit, has_commit
from packager.destinations.options import ReleaseRequest
from packager.model.manifest import MANIFEST
from packager.publish.destination import ReleaseField
from packager.publish.notes import is_generated
from packager.publish.retrying import RetryPolicy
from packager.steps.action_inputs import ActionInputs, lines_of
from packager.steps.release import Released, connect_all, publish
from packager.steps.releasing.files import read_manifests
from packager.steps.releasing.naming import prefixed_tag

log = logging.getLogger(__name__)
_FULL_HASH = re.compile("[0-9a-fA-F]{40}|[0-9a-fA-F]{64}")


@dataclass(frozen=True, slots=True, kw_only=True)
class ActionResult:
    released: Released
    destination: str
    """The label of the GitHub repository among the destinations."""
    release: RemoteRelease
    assets: Sequence[RemoteAsset]


def run_action(inputs: ActionInputs) -> ActionResult:
    tag = _tag(inputs)
    files, folders = inputs.matched_files(), _folders(inputs, tag)
    prefix = _tag_prefix(inputs, folders)
    tag = tag and _with_tag_prefix(tag, prefix, is_pushed=not inputs.tag_name)
    elsewhere = lines_of(inputs.to)
    if elsewhere and not (files or folders):
        log.warning("there are no files, so nothing is published to %s", ", ".join(elsewhere))
        elsewhere = ()
    retry_policy, github = RetryPolicy(), GitHub(inputs.repository, RetryPolicy())
    existing = retry_policy.retry(partial(github.find_remote, tag)) if tag else None
    commit = retry_policy.retry(partial(_resolve_commit, inputs, github, tag))
    notes = retry_policy.retry(partial(_compose_notes, inputs, github, existing, tag, commit))
    given: dict[ReleaseField, object] = {"title": inputs.name, "notes": notes or None, "prerelease": inputs.prerelease}
    earlier_title, earlier_notes = _existing_title_and_notes(existing)
    if earlier_notes and not notes:
        notes = earlier_notes
    with scratch_folder() as scratch:
        (notes_file := scratch / "notes.md").write_text(notes or "", encoding="utf-8")
        request = ReleaseRequest(
            files=tuple(files),
            folders=folders,
            to=(github.label, *elsewhere),
            tag=tag,
            title=inputs.name or earlier_title,
            is_title_literal=True,
            notes_file=None if notes is None else notes_file,
            prerelease=bool(existing and existing.prerelease) if inputs.prerelease is None else inputs.prerelease,
            draft=inputs.draft,
            latest=None if inputs.make_latest == "legacy" else inputs.make_latest == "true",
            commit=commit,
            clobber=inputs.overwrite_files,
        )
        overwrite = frozenset(field for field, value in given.items() if value is not None)
        released = publish(request, _stamp_request(tag, prefix, folders), connect_all(request, github), overwrite)
    remote, assets = retry_policy.retry(partial(github.fetch_release, released.tag))
    return ActionResult(released=released, destination=github.label, release=remote, assets=assets)


def _tag(inputs: ActionInputs) -> str | None:
    pushed = os.environ.get("GITHUB_REF", "")
    return (inputs.tag_name or (pushed if pushed.startswith("refs/tags/") else "")).removeprefix("refs/tags/") or None


def _folders(inputs: ActionInputs, tag: str | None) -> tuple[str, ...]:
    """The output folders to publish. With no folders and no files, the release has only notes."""
    if inputs.files or inputs.folders:
        return lines_of(inputs.folders)
    # A workflow with no tag, or with further destinations, needs pkg's output, so a missing `dist` is an error.
    return ("dist",) if Path("dist", MANIFEST).exists() or inputs.to or not tag else ()


def _tag_prefix(inputs: ActionInputs, folders: Sequence[str]) -> str:
    stored = next((each.stamp for each in read_manifests(folders).values() if each.stamp), None)
    return choose_tag_prefix(parse_tag_prefix(inputs.tag_prefix), inherited_stamp(), stored)


def _with_tag_prefix(tag: str, prefix: str, *, is_pushed: bool) -> str:
    if is_pushed and not tag.startswith(prefix):
        hint = f"run this workflow only for tags that match {prefix}*, or give tag_name"
        raise PkgError(f"the pushed tag {tag} does not begin with this build's tag prefix, {prefix}", hint=hint)
    return prefixed_tag(tag, prefix)


def _stamp_request(tag: str | None, prefix: str, folders: Sequence[str]) -> StampRequest:
    """For loose files the version comes from the tag, because `git describe` fails in a workflow's shallow checkout."""
    if not tag or folders or os.environ.get("PKG_STAMP"):
        return StampRequest(tag_prefix=prefix)
    version = tag.removeprefix(prefix)
    return StampRequest(version=version if bare_version(version) else "0.0.0", tag_prefix=prefix)


def _existing_title_and_notes(existing: RemoteRelease | None) -> tuple[str | None, str | None]:
    """The title and notes that an earlier step gave one of `pkg`'s releases, which new files would otherwise reset."""
    if not (existing and read_marker(existing.body)):
        return None, None
    notes = without_marker(existing.body)
    return existing.name or None, None if is_generated(notes) else notes


def _resolve_commit(inputs: ActionInputs, github: GitHub, tag: str | None) -> str | None:
    """The commit to tag. None stands for the commit that was built."""
    target = inputs.target_commitish
    if target and _FULL_HASH.fullmatch(target):
        return target
    built = git.head(Path()) or os.environ.get("GITHUB_SHA")
    is_named = inputs.repository.lower() not in ("", os.environ.get("GITHUB_REPOSITORY", "").lower())
    is_unrelated = is_named and not (built and has_commit(github.api, built))
    if not (target or is_unrelated):
        return None
    # GitHub ignores the target of a tag that exists: the branch may have moved on since the tag was pushed.
    if tag and (tagged := fetch_tag_commit(github.api, tag)):
        return tagged if is_unrelated or _local_commit(target) == tagged else None
    if not is_unrelated and (local := _local_commit(target)):
        return local
    branch = (target or github.api.repository().default_branch).removeprefix("refs/heads/")
    if found := fetch_branch_commit(github.api, branch) or fetch_tag_commit(
        github.api, branch.removeprefix("refs/tags/")
    ):
        return found
    raise PkgError(f"{github.label} has no branch or tag `{branch}`", hint="give target_commitish a full hash")


def _local_commit(revision: str | None) -> str | None:
    with suppress(git.GitError):
        return git.commit_of(Path(), revision) if revision else None
    return None


def _compose_notes(
    inputs: ActionInputs, github: GitHub, existing: RemoteRelease | None, tag: str | None, commit: str | None
) -> str | None:
    """The notes that the inputs ask for. None if they say nothing about them."""
    body = read_text(typed_path(inputs.body_path)) if inputs.body_path else inputs.body
    if inputs.generate_release_notes and (generated := _generate_notes(inputs, github, tag, commit)):
        body = "\n\n".join(filter(None, [body and body.rstrip(), generated]))
    earlier = _notes_to_append_to(existing) if existing and inputs.append_body else ""
    if not (body and earlier):
        return body
    # A rerun must not add the same notes again.
    is_there = f"\n{body.strip()}\n" in f"\n{earlier}\n"
    gap = "\n\n" if is_generated(earlier) else "\n"  # Text directly below a table would become a row of it.
    return earlier if is_there else f"{earlier}{gap}{body}"


def _notes_to_append_to(existing: RemoteRelease) -> str:
    """The release's notes. Empty if they are `pkg`'s unedited list of files, which new files would make outdated."""
    marker, notes = read_marker(existing.body), without_marker(existing.body)
    return "" if marker and is_generated(notes) and marker.is_unedited(existing.name or "", notes) else notes


def _generate_notes(inputs: ActionInputs, github: GitHub, tag: str | None, commit: str | None) -> str | None:
    if not tag:
        log.warning("GitHub generates release notes only for a `tag_name` or a pushed tag")
        return None
    target = commit or git.head(Path()) or os.environ.get("GITHUB_SHA")
    fields = {"tag_name": tag, "target_commitish": target, "previous_tag_name": inputs.previous_tag}
    try:
        answer = github.api.write("POST", "releases/generate-notes", dict, {k: v for k, v in fields.items() if v})
    except RefusedError as error:
        if error.status != 404 or inputs.previous_tag:
            raise
        log.warning("%s generates no release notes, so the release does not get them", github.label)
        return None
    return str(answer["body"])
