"""The files of one GitHub release, as they were when it was last looked at."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from packager.core.errors import PkgError
from packager.core.progress import Advance
from packager.publish.asset import Asset
from packager.publish.github_api import GitHubApi, RefusedError, RemoteAsset, RemoteRelease
from packager.publish.retrying import TransientError

_PAGES = 11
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


class ReleaseAssets:
    def __init__(self, api: GitHubApi, release: RemoteRelease) -> None:
        self._api = api
        self.release = release
        with _racing():
            self._all = {each.name: each for each in api.pages(f"releases/{release.id}/assets", RemoteAsset, _PAGES)}

    @property
    def whole(self) -> dict[str, RemoteAsset]:
        """Without the stubs of broken uploads and the leavings of broken replacements."""
        listed = list(self._all.items())
        return {name: each for name, each in listed if each.state == "uploaded" and not _PASSING_NAME.fullmatch(name)}

    def upload(self, asset: Asset, *, replace: bool, advance: Advance) -> RemoteAsset:
        with _racing():
            if replace and (old := self.whole.get(asset.name)):
                return self._replace(old, asset, advance)
            return self._send(asset, asset.name, advance)

    def read(self, name: str) -> Iterator[bytes]:
        asset = self._all[name]
        try:
            yield from self._api.download(asset)
        except PkgError as error:
            if not self._api.get(f"releases/assets/{asset.id}", RemoteAsset):
                raise TransientError(f"another job has replaced {name}") from error
            raise

    def remove(self, name: str) -> None:
        if asset := self._all.get(name):
            self._api.delete(f"releases/assets/{asset.id}")
            del self._all[name]

    def sweep(self, *, everything: bool) -> None:
        """Remove what broken attempts left. Unless `everything`, spare what may be another job's only copy."""
        whole = self.whole
        for name in self._all.keys() - whole.keys():
            if everything or ((passing := _PASSING_NAME.fullmatch(name)) and passing["name"] in whole):
                self.remove(name)

    def _send(self, asset: Asset, name: str, advance: Advance) -> RemoteAsset:
        if left := self._all.get(name):
            if left.state == "uploaded" and stated_sha256(left) == asset.sha256:
                return left
            self.remove(name)
        with asset.open(advance) as body:
            sent = self._api.upload(self.release, name, asset.content_type, body)
        self._all[sent.name] = sent
        if sent.name != name:
            self.remove(sent.name)
            raise PkgError(f"GitHub renamed {name} to {sent.name}", hint="give the file that name")
        if (sent.state, sent.size, stated_sha256(sent) or asset.sha256) != ("uploaded", asset.size, asset.sha256):
            self.remove(name)
            raise TransientError(f"{asset.name} reached GitHub damaged")
        return sent

    def _replace(self, old: RemoteAsset, asset: Asset, advance: Advance) -> RemoteAsset:
        """GitHub cannot overwrite, so the new file arrives under another name and the two trade places."""
        new = self._send(asset, f"pkg-new-{asset.sha256[:12]}-{asset.name}", advance)
        try:
            aside = self._rename(old, f"pkg-old-{old.id}-{asset.name}")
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


@contextmanager
def _racing() -> Iterator[None]:
    """What was there a moment ago and is not found now was removed by another job."""
    try:
        yield
    except RefusedError as error:
        if error.status != 404:
            raise
        raise TransientError("the release changed under our hands", details=[error.message]) from error
