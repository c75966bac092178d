from dataclasses import dataclass, replace

import pytest

from tests.destinations import loopback
from tests.support.garage import garage as garage_server
from tests.support.minio import minio as minio_server
from tests.support.s3 import Account, policy

PREFIX = "night ly/"


@dataclass
class S3Site:
    """A bucket, which `pkg` reaches through `proxy` and the test through `client`."""

    name: str
    account: Account
    proxy: loopback.Server
    client: object

    @property
    def to(self):
        return f"s3:{self.name}/night ly"

    @property
    def url(self):
        return f"{self.account.origin}/{self.name}/night%20ly/"

    def at(self, path):
        return {"Bucket": self.name, "Key": PREFIX + path}

    def paths(self):
        keys = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name).search("Contents[].Key")
        return [key.removeprefix(PREFIX) for key in keys if key]

    def files(self):
        return {path: self.client.get_object(**self.at(path))["Body"].read() for path in self.paths()}

    def put(self, path, content):
        self.client.put_object(**self.at(path), Body=content)

    def properties(self, path):
        """The headers that an object is served with."""
        return self.client.head_object(**self.at(path))["ResponseMetadata"]["HTTPHeaders"]

    def unfinished(self):
        """The paths of the multipart uploads that are neither complete nor aborted."""
        # Without a key, MinIO lists the uploads of all buckets.
        keys = {upload["Key"] for upload in self.uploads()}
        return sorted(key.removeprefix(PREFIX) for key in keys for each in self.uploads(key) if each["Key"] == key)

    def uploads(self, key=""):
        return self.client.list_multipart_uploads(Bucket=self.name, Prefix=key).get("Uploads", [])

    def leftovers(self):
        """The unfinished uploads, and the objects that are needed only while a job runs."""
        temporary = (".pkg/uploads/", ".pkg/locks/", ".pkg/probe")
        return [*self.unfinished(), *(path for path in self.paths() if path.startswith(temporary))]


def refusal(status, code, message="No."):
    return loopback.Answer(status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode())


@pytest.fixture(scope="session")
def _minio():
    with minio_server() as account:
        yield account, account.client()


@pytest.fixture(scope="session")
def _garage():
    with garage_server() as account:
        yield account, account.client()


def new_site(server, name, serve, monkeypatch):
    account, client = server
    proxy = serve(loopback.forwarding(account.origin))
    account = replace(account, origin=proxy.origin)
    for variable, value in account.environment.items():
        monkeypatch.setenv(variable, value)
    client.create_bucket(Bucket=name)
    return S3Site(name, account, proxy, client)


@pytest.fixture
def s3(_minio, serve, unique, monkeypatch):
    """A public bucket in MinIO."""
    site = new_site(_minio, unique, serve, monkeypatch)
    public = policy(unique, "GetObject", "ListBucket", Principal={"AWS": ["*"]})
    site.client.put_bucket_policy(Bucket=unique, Policy=public)
    return site


@pytest.fixture
def garage(_garage, serve, unique, monkeypatch):
    """A bucket in Garage, whose API lets nobody read without a key."""
    return new_site(_garage, unique, serve, monkeypatch)


@pytest.fixture(params=["s3", "garage"], ids=["minio", "garage"])
def bucket(request):
    return request.getfixturevalue(request.param)
