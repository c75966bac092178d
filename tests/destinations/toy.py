"""`toy:PATH`: the smallest possible destination, a registry that copies packages into a local folder."""

from pathlib import Path

from packager.core.staging import staged
from packager.destinations.table import DestinationRow
from packager.model.manifest import file_sha256
from packager.publish.destination import StoredFile

_NOT_PACKAGES = ("signature", "sbom", "provenance")


class ToyRegistry:
    def __init__(self, place, access):
        self.label = f"toy:{place}"
        self._folder = Path(place).resolve()

    def select(self, assets):
        return [asset for asset in assets if asset.kind not in _NOT_PACKAGES]

    def list_files(self, tag, assets):
        return {asset.name: self._stored(asset.name) for asset in assets if (self._folder / asset.name).is_file()}

    def read(self, file):
        yield (self._folder / file.name).read_bytes()

    def check(self, release, assets):
        pass

    def begin(self, release):
        self._folder.mkdir(parents=True, exist_ok=True)

    def upload(self, release, asset, *, replace, advance):
        with staged(self._folder / asset.name) as partial, partial.open("wb") as file:
            file.writelines(asset.pieces(advance))
        return self._stored(asset.name)

    def finish(self, release, contents):
        return self._folder.as_uri()

    def _stored(self, name):
        path = self._folder / name
        return StoredFile(name=name, url=path.as_uri(), size=path.stat().st_size, sha256=file_sha256(path))


ROW = DestinationRow(scheme="toy", usage="toy:PATH", order=100, connect=ToyRegistry)
