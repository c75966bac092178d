"""The files of one GitHub release, as they were when it was last looked at."""

import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from packager.core.errors import PkgError
from packager.core.progress import Advance
from packager.model.manifest import CHECKSUMS
from packager.publish.asset import Asset
from packager.publish.destination import Stored
from packager.publish.github_api import GitHubApi, RefusedError, RemoteAsset, RemoteRelease
from packager.publish.github_mark import read_mark
from packager.publish.retrying import TransientError

SWAP_ALLOWANCE = 12
"""The requests that must be left before a name is vacated: enough to fill it again while other uploads go on."""
_PAGES = 11
_DIGEST_PARAMETER = "pkg-sha256"
_KEPT_NAME = re.compile(r"(?!\.)[A-Za-z0-9._+-]+(?<!\.)")
_PASSING_NAME = re.compile(r"pkg-(?:new|old)-[0-9a-f]+-(?P<name>.+)")


def unfit_assets(assets: Iterable[Asset], present: Iterable[str]) -> Iterator[str]:
    spellings = {name.lower(): name for name in present}
    for asset in assets:
        if (other := spellings.get(asset.name.lower(), asset.name)) != asset.name:
            yield f"{asset.name} differs from {other}, which is there, only in letter case"
        if not _KEPT_NAME.fullmatch(asset.name) or _PASSING_NAME.fullmatch(asset.name):
            yield f"{asset.name} would be renamed: use letters, digits and ._+- with no dot at either end"
        if asset.size == 0:
            yield f"{asset.name} is empty, and GitHub takes no empty file"


def stated_sha256(asset: RemoteAsset) -> str | None:
    algorithm, _, digest = (asset.digest or "").partition(":")
    return digest if algorithm == "sha256" else None


def packaged_sha256(asset: RemoteAsset) -> str | None:
    """The digest that `pkg` stated when it uploaded the asset. None if somebody else uploaded it."""
    match = re.search(rf";\s*{_DIGEST_PARAMETER}=([0-9a-f]{{64}})", asset.content_type)
    return match[1] if match else None


class ReleaseAssets:
    def __init__(self, api: GitHubApi, release: RemoteRelease, contents: dict[int, bytes]) -> None:
        """`contents` caches small assets by id, under which their bytes never change."""
        self._api = api
        self._contents = contents
        self._swapping = threading.Lock()
        self.release = release
        self.mark = read_mark(release.body)
        with _racing():
            self._all = {each.name: each for each in api.pages(f"releases/{release.id}/assets", RemoteAsset, _PAGES)}

    @property
    def whole(self) -> dict[str, RemoteAsset]:
        """Without the stubs of broken uploads and the leavings of broken replacements."""
        listed = list(self._all.items())
        return {name: each for name, each in listed if each.state == "uploaded" and not _PASSING_NAME.fullmatch(name)}

    def stored(self) -> dict[str, Stored]:
        return {name: self._stored(each) for name, each in self.whole.items()}

    def checksums(self) -> RemoteAsset | None:
        """`SHA256SUMS` or, if its replacement was interrupted, the one that was set aside."""
        aside = [each for name, each in self._all.items() if name == _aside_name(each, CHECKSUMS)]
        return self.whole.get(CHECKSUMS) or max(aside, key=lambda each: each.id, default=None)

    def upload(self, asset: Asset, *, replace: bool, advance: Advance) -> Stored:
        old = self._all.get(asset.name)
        with _racing():
            if replace and old and old.state == "uploaded":
                return self._stored(self._replace(old, asset, advance))
            if not old and _staging_name(asset) in self._all:
                # A replacement was interrupted between its two renames.
                return self._stored(self._rename(self._send(asset, _staging_name(asset), advance), asset.name))
            return self._stored(self._send(asset, asset.name, advance))

    def read(self, name: str) -> Iterator[bytes]:
        return self._download(self._all[name])

    def read_small(self, asset: RemoteAsset) -> bytes:
        if asset.id not in self._contents:
            self._contents[asset.id] = b"".join(self._download(asset))
        return self._contents[asset.id]

    def remove(self, name: str) -> None:
        if asset := self._all.get(name):
            self._api.delete(f"releases/assets/{asset.id}")
            del self._all[name]

    def sweep(self, *, everything: bool) -> None:
        """Remove what `pkg`'s broken attempts left. Unless `everything`, spare what may be another job's only copy."""
        whole = self.whole
        for name in self._all.keys() - whole.keys():
            passing = _PASSING_NAME.fullmatch(name)
            if (passing and passing["name"] in whole) or (everything and (passing or packaged_sha256(self._all[name]))):
                self.remove(name)

    def _stored(self, asset: RemoteAsset) -> Stored:
        platforms = self.mark.platforms_of(asset.name) if self.mark else ()
        url = asset.browser_download_url
        return Stored(name=asset.name, url=url, size=asset.size, sha256=stated_sha256(asset), platforms=platforms)

    def _download(self, asset: RemoteAsset) -> Iterator[bytes]:
        try:
            yield from self._api.download(asset)
        except PkgError as error:
            if not self._api.get(f"releases/assets/{asset.id}", RemoteAsset):
                raise TransientError(f"another job has replaced {asset.name}") from error
            raise

    def _send(self, asset: Asset, name: str, advance: Advance) -> RemoteAsset:
        if left := self._all.get(name):
            if left.state == "uploaded" and stated_sha256(left) == asset.sha256:
                return left
            self.remove(name)
        media_type = f"{asset.content_type}; {_DIGEST_PARAMETER}={asset.sha256}"
        with asset.open(advance) as body:
            sent = self._api.upload(self.release, name, media_type, body)
        self._all[sent.name] = sent
        if sent.name != name:
            self.remove(sent.name)
            raise PkgError(f"GitHub renamed {name} to {sent.name}", hint="give the file that name")
        if (sent.state, sent.size, stated_sha256(sent) or asset.sha256) != ("uploaded", asset.size, asset.sha256):
            self.remove(name)
            raise TransientError(f"{asset.name} reached GitHub damaged")
        if asset.kind == "checksums" and stated_sha256(sent):
            self._contents[sent.id] = b"".join(asset.pieces())
        return sent

    def _replace(self, old: RemoteAsset, asset: Asset, advance: Advance) -> RemoteAsset:
        """GitHub cannot overwrite, so the new file arrives under another name and the two trade places."""
        new = self._send(asset, _staging_name(asset), advance)
        with self._swapping:
            self._api.require_allowance(SWAP_ALLOWANCE)
            try:
                aside = self._rename(old, _aside_name(old, asset.name))
                new = self._rename(new, asset.name)
            except BaseException:
                # If the new file did get the name, GitHub refuses this.
                with suppress(PkgError):
                    self._rename(old, asset.name)
                raise
            self.remove(aside.name)
        return new

    def _rename(self, asset: RemoteAsset, name: str) -> RemoteAsset:
        renamed = self._api.write("PATCH", f"releases/assets/{asset.id}", RemoteAsset, {"name": name})
        self._all.pop(asset.name, None)
        self._all[name] = renamed
        return renamed


def _staging_name(asset: Asset) -> str:
    return f"pkg-new-{asset.sha256[:12]}-{asset.name}"


def _aside_name(old: RemoteAsset, name: str) -> str:
    return f"pkg-old-{old.id}-{name}"


@contextmanager
def _racing() -> Iterator[None]:
    """What was there a moment ago and is not found now was removed by another job."""
    try:
        yield
    except RefusedError as error:
        if error.status != 404:
            raise
        raise TransientError("the release changed under our hands", details=[error.message]) from error
