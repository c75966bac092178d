"""What the stand-in GitHub holds, and how each operation changes it. Methods are named after the operations."""

import hashlib
import itertools
import re
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

DEFAULT_BRANCH_COMMIT = "d" * 40


@dataclass
class Answer:
    status: int
    body: object = None
    """A JSON document, bytes, or the path of a file."""
    headers: dict = field(default_factory=dict)


class Refusal(Exception):  # noqa: N818
    def __init__(self, status, message="Validation Failed", **error):
        errors = {"errors": [{"message" if key == "text" else key: each for key, each in error.items()}]}
        self.answer = Answer(status, {"message": message, "documentation_url": "", **(errors if error else {})})


@dataclass(eq=False)
class Asset:
    id: int
    name: str
    path: Path
    state: str = "starter"
    size: int = 0
    sha256: str | None = None
    content_type: str = "application/octet-stream"


@dataclass(eq=False)
class Release:
    id: int
    tag_name: str
    target_commitish: str = "main"
    name: str | None = None
    body: str | None = None
    draft: bool = False
    prerelease: bool = False
    make_latest: str = "true"
    immutable: bool = False
    published_at: datetime | None = None
    unlisted: int = 0
    assets: list = field(default_factory=list)

    @property
    def digests(self):
        """By name. One that is not whole has None."""
        return {asset.name: asset.sha256 for asset in self.assets}

    def read(self, name):
        return next(asset for asset in self.assets if asset.name == name).path.read_bytes()


class GitHubRepository:
    def __init__(self, folder, address, uploads, storage):
        self.name = "acme/engine"
        self.releases = []
        self.tags = {}
        """The commit of each tag."""
        self.branches = {"main": DEFAULT_BRANCH_COMMIT}
        self.annotated = set()
        self.publications = []
        """Each time that a release became public: its tag, and its `digests` at that moment."""
        self.commits = None
        """The commits that were pushed. None is every commit."""
        self.workflow_commits = set()
        """Commits whose workflows differ from the default branch's, so the token may not target or tag them."""
        self.latest = None
        """The release that was last made Latest."""
        self.allowance = None
        """The requests that are left of the hourly rate limit. None is no limit."""
        self.immutable = False
        self.burnt_tags = set()
        self.may_push = True
        self.is_private = False
        self.gives_digests = True
        self.listing_lag = 0
        """The number of listings from which a new draft is missing."""
        self.lock = threading.RLock()
        self.uploads = uploads
        self._folder, self._address, self._storage = folder, address, storage
        self._ids = itertools.count(1)

    def add_release(self, tag, files=(), **fields):
        """Put a release there, as a person or another program would."""
        release = Release(next(self._ids), tag, **fields)
        self.releases.append(release)
        for name, content in dict(files).items():
            self.add_asset(release, name, content)
        if not release.draft:
            self._publish(release)
        return release

    def add_asset(self, release, name, content):
        self._fill(self.add_stub(release, name), [content])

    def add_stub(self, release, name):
        number = next(self._ids)
        release.assets.append(Asset(number, name, self._folder / str(number)))
        return release.assets[-1]

    def release(self, release_id):
        return _one(release for release in self.releases if release.id == release_id)

    def asset(self, asset_id):
        return _one((release, asset) for release in self.releases for asset in release.assets if asset.id == asset_id)

    def count_request(self):
        """The rate limit's headers. It claims to end at once, so that tests need not wait, and they refill it."""
        if self.allowance is None:
            return {}
        is_spent, self.allowance = self.allowance == 0, max(0, self.allowance - 1)
        headers = {"x-ratelimit-remaining": self.allowance, "x-ratelimit-reset": int(time.time()) - 1}
        if is_spent:
            refusal = Refusal(403, "API rate limit exceeded for installation")
            refusal.answer.headers = headers
            raise refusal
        return headers

    def get(self, request):
        permissions = {"admin": False, "pull": True, "push": self.may_push}
        fields = {"full_name": self.name, "html_url": f"{self._address}/{self.name}", "private": self.is_private}
        return Answer(200, fields | {"default_branch": "main", "archived": False, "permissions": permissions})

    def check_immutable_releases(self, request):
        raise Refusal(403, "Resource not accessible by integration")

    def list_releases(self, request):
        if (int(request.query.get("page", 1)) - 1) * int(request.query.get("per_page", 30)) >= 1000:
            raise Refusal(422, "Only the first 1000 results are available.")
        sees_drafts = request.token and self.may_push
        shown = [each for each in self.releases[::-1] if not each.draft or (sees_drafts and not each.unlisted)]
        for release in self.releases:
            release.unlisted = max(0, release.unlisted - 1)
        return _page(request, shown, self._release_json)

    def get_release_by_tag(self, request, tag):
        return Answer(200, self._release_json(_one(self._public(tag))))

    def get_latest_release(self, request):
        full = [each for each in self.releases[::-1] if not each.draft and not each.prerelease]
        return Answer(200, self._release_json(self.latest if self.latest in full else _one(full)))

    def get_release(self, request, release_id):
        return Answer(200, self._release_json(self.release(release_id)))

    def create_release(self, request):
        release = Release(next(self._ids), unlisted=self.listing_lag, **request.fields)
        self._validate(release, request.fields)
        self.releases.append(release)
        if not release.draft:
            self._publish(release)
        return Answer(201, self._release_json(release))

    def generate_release_notes(self, request):
        if (previous := request.fields.get("previous_tag_name")) not in (None, *self.tags):
            raise Refusal(404, "Not Found")
        tag = request.fields["tag_name"]
        return Answer(200, {"name": tag, "body": f"**Full Changelog**: {previous or ''}...{tag}"})

    def update_release(self, request, release_id):
        release = self.release(release_id)
        was_draft = release.draft
        forgotten = {"tag_name": f"untagged-{release.id:020x}"} if was_draft else {}
        changed = Release(**vars(release) | forgotten | request.fields)
        self._validate(changed, request.fields)
        if release.immutable and (changed.draft or changed.tag_name != release.tag_name):
            raise Refusal(422, resource="Release", code="custom", text="the release is immutable")
        vars(release).update(vars(changed))
        if was_draft and not release.draft:
            self._publish(release)
        elif "make_latest" in request.fields:
            self._mark_latest(release)
        return Answer(200, self._release_json(release))

    def delete_release(self, request, release_id):
        self.releases.remove(release := self.release(release_id))
        if release.immutable:
            self.burnt_tags.add(release.tag_name)
        return Answer(204)

    def list_release_assets(self, request, release_id):
        release = self.release(release_id)
        return _page(request, release.assets, lambda asset: self._asset_json(release, asset))

    def upload_release_asset(self, request, release_id):
        """The one operation that is called without the lock. While the bytes arrive, others see a stub."""
        name = _kept_name(request.query["name"])
        if not request.headers["Content-Type"]:
            raise Refusal(422, resource="ReleaseAsset", code="missing_field", field="content_type")
        with self.lock:
            release = self.release(release_id)
            self._require_room(release, name)
            if not 0 < request.length < 2**31 or len(release.assets) >= 1000:
                raise Refusal(422, resource="ReleaseAsset", code="custom", field="size")
            asset = self.add_stub(release, name)
            asset.content_type = request.headers["Content-Type"]
        self._fill(asset, request.pieces)
        with self.lock:
            return Answer(201, self._asset_json(*self.asset(asset.id)))

    def get_release_asset(self, request, asset_id):
        release, asset = self.asset(asset_id)
        if request.headers["Accept"] == "application/octet-stream":
            return Answer(302, headers={"Location": f"{self._storage}/{asset.id}?signature=short-lived"})
        return Answer(200, self._asset_json(release, asset))

    def update_release_asset(self, request, asset_id):
        release, asset = self.asset(asset_id)
        self._require_room(release, name := _kept_name(request.fields["name"]), asset)
        asset.name = name
        return Answer(200, self._asset_json(release, asset))

    def delete_release_asset(self, request, asset_id):
        release, asset = self.asset(asset_id)
        self._require_room(release, asset.name, asset)
        release.assets.remove(asset)
        return Answer(204)

    def git_get_commit(self, request, commit_sha):
        return Answer(200, {"sha": _one(each for each in self.commits or [commit_sha] if each == commit_sha)})

    def git_get_ref(self, request, ref):
        if ref.startswith("heads/"):
            commit = _one(commit for branch, commit in self.branches.items() if f"heads/{branch}" == ref)
            return Answer(200, {"ref": f"refs/{ref}", "object": {"type": "commit", "sha": commit}})
        tag = _one(tag for tag in self.tags if f"tags/{tag}" == ref)
        kind, sha = ("tag", _tag_object(tag)) if tag in self.annotated else ("commit", self.tags[tag])
        return Answer(200, {"ref": f"refs/{ref}", "object": {"type": kind, "sha": sha}})

    def git_get_tag(self, request, tag_sha):
        tag = _one(tag for tag in self.annotated if _tag_object(tag) == tag_sha)
        return Answer(200, {"tag": tag, "sha": tag_sha, "object": {"type": "commit", "sha": self.tags[tag]}})

    def git_update_ref(self, request, ref):
        tag = self._movable(ref)
        if request.fields["sha"] in self.workflow_commits:
            raise Refusal(403, "Resource not accessible by integration")
        self.tags[tag] = request.fields["sha"]
        self.annotated.discard(tag)
        return self.git_get_ref(request, ref)

    def git_delete_ref(self, request, ref):
        del self.tags[tag := self._movable(ref)]
        for release in list(self._public(tag)):
            release.draft, release.published_at = True, None
        return Answer(204)

    def _movable(self, ref):
        if (tag := ref.removeprefix("tags/")) not in self.tags:
            raise Refusal(422, "Reference does not exist")
        if any(release.immutable for release in self._public(tag)):
            raise Refusal(422, "Repository rule violations found: the tag belongs to an immutable release")
        return tag

    def _public(self, tag):
        return (release for release in self.releases if release.tag_name == tag and not release.draft)

    def _validate(self, release, fields):
        # The target is the one that was sent, or else the existing one. It counts even if the tag exists.
        if release.target_commitish in self.workflow_commits:
            raise Refusal(404, "Not Found")
        if self.commits and fields.get("target_commitish", "main") not in ("main", *self.commits):
            raise Refusal(422, resource="Release", code="invalid", field="target_commitish")
        if fields.get("make_latest") == "true" and (release.draft or release.prerelease):
            raise Refusal(422, resource="Release", code="custom", text="Latest release cannot be draft or prerelease.")
        if len(release.body or "") > 125_000:
            raise Refusal(422, resource="Release", code="custom", field="body", text="body is too long")
        if not release.draft and any(other.id != release.id for other in self._public(release.tag_name)):
            raise Refusal(422, resource="Release", code="already_exists", field="tag_name")
        if not release.draft and release.tag_name in self.burnt_tags:
            said = "tag_name was used by an immutable release"
            raise Refusal(422, resource="Release", code="custom", field="tag_name", text=said)

    def _publish(self, release):
        target = DEFAULT_BRANCH_COMMIT if release.target_commitish == "main" else release.target_commitish
        self.tags.setdefault(release.tag_name, target)
        release.published_at = release.published_at or datetime.now(UTC).replace(microsecond=0)
        release.immutable = self.immutable
        self.publications.append((release.tag_name, release.digests))
        self._mark_latest(release)

    def _mark_latest(self, release):
        if release.make_latest == "true" and not release.draft and not release.prerelease:
            self.latest = release
        elif self.latest is release:
            self.latest = None

    def _require_room(self, release, name, own=None):
        if release.immutable:
            raise Refusal(422, "Cannot upload assets to an immutable release.")
        if any(asset.name.lower() == name.lower() and asset is not own for asset in release.assets):
            raise Refusal(422, resource="ReleaseAsset", code="already_exists", field="name")

    def _fill(self, asset, pieces):
        digest, size = hashlib.sha256(), 0
        with asset.path.open("wb") as file:
            for piece in pieces:
                digest.update(piece)
                size += file.write(piece)
        with self.lock:
            asset.state, asset.size, asset.sha256 = "uploaded", size, digest.hexdigest()

    def _page_address(self, release, kind):
        tag = f"untagged-{release.id:020x}" if release.draft else quote(release.tag_name)
        return f"{self._address}/{self.name}/releases/{kind}/{tag}"

    def _release_json(self, release):
        same = ("id", "tag_name", "target_commitish", "name", "body", "draft", "prerelease", "immutable")
        return {name: getattr(release, name) for name in same} | {
            "html_url": self._page_address(release, "tag"),
            "upload_url": f"{self.uploads}/repos/{self.name}/releases/{release.id}/assets{{?name,label}}",
            "created_at": "2020-01-01T00:00:00Z",  # The date of the commit, which says nothing of the release.
            "published_at": release.published_at and f"{release.published_at:%Y-%m-%dT%H:%M:%SZ}",
        }

    def _asset_json(self, release, asset):
        return {name: getattr(asset, name) for name in ("id", "name", "size", "state", "content_type")} | {
            "digest": f"sha256:{asset.sha256}" if asset.sha256 and self.gives_digests else None,
            "browser_download_url": f"{self._page_address(release, 'download')}/{quote(asset.name)}",
        }


def _one(found):
    for each in found:
        return each
    raise Refusal(404, "Not Found")


def _kept_name(name):
    return re.sub(r"[^A-Za-z0-9._+-]+", ".", name).strip(".")


def _tag_object(tag):
    return hashlib.sha1(tag.encode()).hexdigest()


def _page(request, items, as_json):
    size, page = min(100, int(request.query.get("per_page", 30))), int(request.query.get("page", 1))
    following = f'<{request.path}?per_page={size}&page={page + 1}>; rel="next"'
    shown = [as_json(item) for item in items[(page - 1) * size : page * size]]
    return Answer(200, shown, {"Link": following} if items[page * size :] else {})
