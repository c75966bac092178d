import os
from contextlib import ExitStack, chdir
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from tests.destinations import loopback
from tests.destinations.central.fixtures import portal, portal_server  # noqa: F401
from tests.destinations.gitea.fixtures import new_gitea_repository, on_gitea  # noqa: F401
from tests.destinations.github.fixtures import github  # noqa: F401
from tests.destinations.npm.fixtures import _no_default_npm_registry, _verdaccio, npm_proxy, verdaccio  # noqa: F401
from tests.destinations.site.s3.fixtures import _garage, _minio, bucket, garage, s3  # noqa: F401
from tests.support import azurite as azurite_server
from tests.support import gitea as gitea_server
from tests.support.pypi_server import pypi_server
from tests.support.tools import run


@pytest.fixture(autouse=True)
def _no_default_index(_own_folder_and_environment, monkeypatch):
    """A test that forgets to name its index must fail on loopback."""
    monkeypatch.setenv("TWINE_REPOSITORY_URL", "http://127.0.0.1:9")


@pytest.fixture
def serve():
    """Start a `loopback.server` for the length of the test."""
    with ExitStack() as stack:
        yield lambda answer, tls=None: stack.enter_context(loopback.server(answer, tls))


@pytest.fixture
def unique():
    """A name that no other test uses on a shared server."""
    return f"demo{os.urandom(5).hex()}"


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    """The files of a certificate for 127.0.0.1 and of its key."""
    folder = tmp_path_factory.mktemp("tls")
    subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"]
    run("openssl", "req", "-x509", "-days", 2, *subject, *key, "-out", "certificate.pem", cwd=folder)
    return str(folder / "certificate.pem"), str(folder / "key.pem")


@pytest.fixture(scope="session")
def azurite():
    with azurite_server.azurite() as account:
        yield account


@pytest.fixture(scope="session")
def _gitea():
    with gitea_server.gitea() as server:
        yield server


@pytest.fixture(scope="session")
def _pypi_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    with ExitStack() as stack:
        # It would inherit the current test's folder, and fail once that is deleted.
        with chdir(folder):
            origin = stack.enter_context(pypi_server(folder))
        yield origin


@dataclass
class FolderSite:
    to = "dir:site"
    server: loopback.Server

    @property
    def url(self):
        return f"{self.server.origin}/"

    def files(self):
        paths = Path("site").rglob("*")
        return {path.relative_to("site").as_posix(): path.read_bytes() for path in paths if path.is_file()}

    def put(self, path, content):
        Path("site", path).parent.mkdir(parents=True, exist_ok=True)
        Path("site", path).write_bytes(content)


@dataclass
class AzureSite:
    """A public container, which `pkg` reaches through `proxy`."""

    name: str
    account: azurite_server.Account
    proxy: loopback.Server
    container: object

    @property
    def to(self):
        return f"azure:{self.name}/night ly"

    @property
    def url(self):
        return f"{self.account.url}/{self.name}/night%20ly/"

    def files(self):
        names = self.container.list_blob_names()
        return {name.removeprefix("night ly/"): self.container.download_blob(name).readall() for name in names}

    def put(self, path, content):
        self.container.upload_blob(f"night ly/{path}", content, overwrite=True)

    def properties(self, path):
        return self.container.get_blob_client(f"night ly/{path}").get_blob_properties()


@pytest.fixture
def folder(serve, tmp_path):
    return FolderSite(serve(loopback.files_in(tmp_path / "site")))


@pytest.fixture
def azure(azurite, serve, unique, monkeypatch):
    proxy = serve(loopback.forwarding(azurite.origin))
    account = replace(azurite, origin=proxy.origin)
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", account.connection_string)
    with azurite.container(unique) as container:
        container.create_container(public_access="container")
        yield AzureSite(unique, account, proxy, container)


@pytest.fixture(params=["folder", "azure", "s3"])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def gitea_proxy(_gitea, serve):
    return serve(loopback.forwarding(_gitea.origin))


@pytest.fixture
def gitea(_gitea, gitea_proxy, monkeypatch):
    """Gitea behind `gitea_proxy`, with its credentials set."""
    for name, value in _gitea.environment.items():
        monkeypatch.setenv(name, value)
    return replace(_gitea, origin=gitea_proxy.origin)


@pytest.fixture
def index(_pypi_server, serve, monkeypatch):
    """A proxy in front of pypiserver."""
    monkeypatch.setenv("TWINE_PASSWORD", "pypi-not-a-real-token")
    return serve(loopback.forwarding(_pypi_server))


@pytest.fixture
def plain_repository(serve, tmp_path, monkeypatch):
    """A web server that stores what it is sent in `repository`."""
    monkeypatch.setenv("MAVEN_USERNAME", "builder")
    monkeypatch.setenv("MAVEN_PASSWORD", "maven-pass-word")
    return serve(loopback.files_in(tmp_path / "repository"))
