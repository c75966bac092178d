"""GitHub releases: a draft until every file is there, and public last."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from urllib.parse import quote

from packager.core.errors import PkgError
from packager.core.progress import Advance
from packager.core.stamp import Stamp
from packager.publish.asset import Asset
from packager.publish.destination import Contents, Limits, Record, Release, Stored, require_no_obstacles
from packager.publish.github_api import GitHubApi, RefusedError, RemoteAsset, RemoteRelease
from packager.publish.github_assets import ReleaseAssets, stated_sha256, unfit_assets
from packager.publish.github_mark import LONGEST_BODY, mark_of, read_mark
from packager.publish.github_tags import delete_tag, has_commit, move_tag, tag_commit
from packager.publish.retrying import Patience, TransientError

_DRAFT_PAGES = 3
_ALL_PAGES = 10  # GitHub lists no more than 1,000 releases.
log = logging.getLogger(__name__)


class GitHub:
    limits = Limits(file_size=2**31 - 1, files=1000, notes=LONGEST_BODY - 5000)

    def __init__(self, place: str, patience: Patience, *, anonymous: bool = False) -> None:
        self._api = GitHubApi(place, patience, anonymous=anonymous)
        self.label = f"github:{self._api.name}"
        self._found: dict[str, RemoteRelease | None] = {}
        self._drafts: dict[str, dict[int, RemoteRelease]] = {}
        self._listed: dict[str, dict[int, RemoteRelease]] = {}
        """What `records` gave. Without its tag a release turns into a draft, so it is deleted by id."""
        self._assets: ReleaseAssets | None = None

    def select(self, assets: Sequence[Asset]) -> Sequence[Asset]:
        return assets

    def stored(self, tag: str, assets: Sequence[Asset]) -> Mapping[str, Stored]:
        remote = self._find(tag)
        self._assets = ReleaseAssets(self._api, remote) if remote else None
        return {name: self._stored(each) for name, each in self._assets.whole.items()} if self._assets else {}

    def read(self, file: Stored) -> Iterator[bytes]:
        return self._open().read(file.name)

    def check(self, release: Release, assets: Sequence[Asset]) -> None:
        present = self._assets.whole if self._assets else ()
        require_no_obstacles(self, [*unfit_assets(assets, present), *self._obstacles(release, assets)])
        self._require_tag_in_place(release)

    def begin(self, release: Release) -> None:
        if self._found.get(release.tag) or self._find(release.tag):
            return
        body = mark_of(release, Contents(assets=(), files=())).above("")
        fields = {"name": release.title, "body": body, "draft": True, "prerelease": release.prerelease}
        fields |= self._placing(release)
        with _needing_permission():
            draft = self._api.write("POST", "releases", RemoteRelease, fields)
        self._found[release.tag] = self._drafts.setdefault(release.tag, {})[draft.id] = draft

    def upload(self, release: Release, asset: Asset, *, replace: bool, advance: Advance) -> Stored:
        return self._stored(self._open().upload(asset, replace=replace, advance=advance))

    def finish(self, release: Release, contents: Contents) -> str:
        self._open().sweep(everything=release.rolling)
        remote = self._open().release
        fields = _rewording(remote, release, contents)
        if remote.draft and not release.draft:
            fields |= {"draft": False, "prerelease": release.prerelease}
            fields["make_latest"] = "false" if release.prerelease else "true"
        if release.rolling and release.commit and tag_commit(self._api, release.tag) not in (None, release.commit):
            with _needing_permission():
                move_tag(self._api, release.tag, release.commit)
        if fields:
            remote = self._update(remote, fields | self._placing(release))
        if not remote.draft and release.commit and tag_commit(self._api, release.tag) != release.commit:
            raise TransientError(f"the tag {release.tag} is not at {release.commit}")
        self._discard_rivals(remote, contents)
        return remote.html_url

    def record(self, tag: str) -> Record | None:
        remote = self._find(tag)
        return _record(remote) if remote else None

    def records(self) -> Iterator[Record]:
        for remote in self._api.pages("releases", RemoteRelease, _ALL_PAGES):
            self._listed.setdefault(remote.tag_name, {})[remote.id] = remote
            yield _record(remote)

    def large_files(self) -> Sequence[Stored]:
        mark = read_mark(self._assets.release.body) if self._assets else None
        return mark.large if mark else ()

    def remove(self, tag: str, file: Stored) -> None:
        self._open().remove(file.name)

    def delete(self, record: Record) -> None:
        listed = self._listed.get(record.tag, {}).values()
        doomed = [each for each in listed if read_mark(each.body) and each.draft == (record.published is None)]
        # An immutable release holds on to its tag.
        for remote in (each for each in doomed if each.immutable):
            self._api.delete(f"releases/{remote.id}")
        # A leftover draft has no claim on the tag of a public release.
        if record.published or not self._public(record.tag):
            delete_tag(self._api, record.tag)
        for remote in (each for each in doomed if not each.immutable):
            self._api.delete(f"releases/{remote.id}")

    def _public(self, tag: str) -> RemoteRelease | None:
        return self._api.get(f"releases/tags/{quote(tag, safe='')}", RemoteRelease)

    def _find(self, tag: str) -> RemoteRelease | None:
        """The public release, or else the oldest draft: jobs that each made one all choose the same."""
        self._found[tag] = self._public(tag) or min(self._list_drafts(tag), key=lambda draft: draft.id, default=None)
        return self._found[tag]

    def _list_drafts(self, tag: str) -> list[RemoteRelease]:
        """Drafts are not found by tag, and a new one may be missing from the list, so we keep their ids."""
        # After the first search, only a draft that was just made can be new to us.
        listed = self._api.pages("releases", RemoteRelease, 1 if tag in self._found else _DRAFT_PAGES)
        drafts = {each.id: each for each in listed if each.tag_name == tag}
        for unlisted in self._drafts.get(tag, {}).keys() - drafts.keys():
            if draft := self._api.get(f"releases/{unlisted}", RemoteRelease):
                drafts[unlisted] = draft
        self._drafts[tag] = drafts
        return list(drafts.values())

    def _discard_rivals(self, chosen: RemoteRelease, contents: Contents) -> None:
        """Delete our other drafts for the tag, which races and lost answers leave, once they hold nothing more."""
        names = {file.name for file in contents.files}
        for draft in self._list_drafts(chosen.tag_name):
            rival = draft.draft and draft.id != chosen.id and read_mark(draft.body)
            if rival and ReleaseAssets(self._api, draft).whole.keys() <= names:
                self._api.delete(f"releases/{draft.id}")

    def _obstacles(self, release: Release, missing: Sequence[Asset]) -> Iterator[str]:
        repository, remote = self._api.repository(), self._found.get(release.tag)
        if repository.archived:
            yield "the repository is archived"
        # An app's token, such as that of Actions, is shown as having no rights at all.
        if repository.permissions.pull and not repository.permissions.push:
            yield "the token may read the repository but not write to it: it needs `contents: write`"
        if release.commit is None and tag_commit(self._api, release.tag) is None:
            yield "there is no commit to put the tag on: name it with --commit"
        if release.commit and not has_commit(self._api, release.commit):
            yield f"it has no commit {release.commit}: push it, or name another with --commit"
        if release.rolling and self._is_immutable(remote):
            yield "releases are immutable here, so a tag cannot roll: leave out --rolling"
        elif remote and remote.immutable and missing:
            yield f"{release.tag} is public and immutable, so it takes no more files: publish all files in one job"

    def _is_immutable(self, remote: RemoteRelease | None) -> bool:
        if remote and not remote.draft:
            return remote.immutable
        # Only an administrator is told.
        return bool((self._api.get("immutable-releases", dict, absent=(403, 404)) or {}).get("enabled"))

    def _require_tag_in_place(self, release: Release) -> bool:
        """Whether the tag exists. It is an error if it is on another commit and does not roll."""
        commit = tag_commit(self._api, release.tag)
        if commit and release.commit not in (None, commit) and not release.rolling:
            details = [f"the tag is at {commit}", f"the build is of {release.commit}"]
            hint = "build the tag's commit, or publish under another tag"
            raise PkgError(f"the tag {release.tag} is on another commit", details=details, hint=hint)
        return commit is not None

    def _placing(self, release: Release) -> dict[str, object]:
        """A draft forgets a tag that is not sent again. A needless target can call for the workflow permission."""
        target = {} if self._require_tag_in_place(release) else {"target_commitish": release.commit}
        return {"tag_name": release.tag, **target}

    def _update(self, remote: RemoteRelease, fields: Mapping[str, object]) -> RemoteRelease:
        with _needing_permission():
            try:
                return self._api.write("PATCH", f"releases/{remote.id}", RemoteRelease, fields)
            except RefusedError as error:
                if error.status == 404 and not self._api.get(f"releases/{remote.id}", RemoteRelease):
                    raise TransientError("another job removed the draft") from error
                raise

    def _open(self) -> ReleaseAssets:
        if self._assets is None:
            raise TransientError("another job removed the draft")
        return self._assets

    def _stored(self, asset: RemoteAsset) -> Stored:
        mark = read_mark(self._open().release.body)
        platforms = mark.platforms_of(asset.name) if mark else ()
        url = asset.browser_download_url
        return Stored(name=asset.name, url=url, size=asset.size, sha256=stated_sha256(asset), platforms=platforms)


def _rewording(remote: RemoteRelease, release: Release, contents: Contents) -> dict[str, object]:
    """A new title and notes, if they are due. What people wrote or edited stays for as long as it is true."""
    old, new = read_mark(remote.body), mark_of(release, contents)
    if old is None and not release.rolling:
        log.info("%s was not made by pkg, so it keeps its title and notes", release.tag)
        return {}
    if old and (old.files, old.large) == (new.files, new.large):
        reworded = remote.draft and old.wording != new.wording
        # Another job may have listed our files before we could say what they are for.
        reworded |= not new.platforms.keys() <= old.platforms.keys()
        if not reworded and not (release.rolling and old.stamp != new.stamp):
            return {}
    return {"name": release.title, "body": new.above(contents.notes)}


def _record(remote: RemoteRelease) -> Record:
    mark = read_mark(remote.body)
    return Record(
        tag=remote.tag_name,
        stamp=Stamp.from_token(mark.stamp) if mark else None,
        commit=mark.commit if mark else None,
        prerelease=remote.prerelease,
        rolling=bool(mark and mark.rolling),
        published=None if remote.draft else remote.published_at,
    )


@contextmanager
def _needing_permission() -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        if error.status not in (403, 404):
            raise
        details = [
            *error.details,
            "it needs `contents: write`",
            "it also needs the workflow permission if .github/workflows differs from the default branch's",
        ]
        hint = "GITHUB_TOKEN cannot have that: use a token with the `workflow` scope, or push the tag yourself first"
        raise PkgError("the token may not release this commit", details=details, hint=hint) from error
