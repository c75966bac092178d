"""The objects below one prefix of a bucket. Each method makes one attempt."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from botocore.awsrequest import AWSResponse
from botocore.compat import HTTPHeaders

from packager.core.progress import Advance
from packager.destinations.site.object_storage import Headers, Version, page_headers
from packager.destinations.site.s3.errors import ignoring, not_s3_error, translate_errors
from packager.destinations.site.s3.parts import hash_parts
from packager.publish.asset import Asset
from packager.publish.web import origin

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

Arguments = dict[str, Any]
"""Some of the keyword arguments of a request."""

_RECEIVED_AT_ONCE = 2**18


class ListedObject(NamedTuple):
    path: str
    size: int
    etag: str
    modified: datetime


class ObjectInfo(NamedTuple):
    size: int
    etag: str
    sha256: str | None
    """From the metadata. An ETag is no digest: that of an encrypted or multipart object is not even its MD5."""
    content_type: str


class Bucket:
    def __init__(self, client: "S3Client", name: str, folders: Sequence[str]) -> None:
        self.client = client
        self.name = name
        self.prefix = "".join(f"{folder}/" for folder in folders)
        self.label = f"s3:{'/'.join([name, *folders])}"
        self._server = origin(client.meta.endpoint_url)

    @cached_property
    def url(self) -> str:
        """The address of the prefix. Read it after the first request, whose answer can correct the bucket's region."""

        def answer_with_url(params: Arguments, **_: Any) -> Any:
            return AWSResponse(params["url"], 200, HTTPHeaders(), None), {"Name": params["url"]}

        # The SDK shows its choice of host and path only in a request, so one is built and not sent.
        self.client.meta.events.register("before-call.s3.ListObjects", answer_with_url)
        address = self.client.list_objects(Bucket=self.name)["Name"].partition("?")[0]
        return f"{address.rstrip('/')}/{quote(self.prefix)}"

    def at(self, path: str) -> Arguments:
        return {"Bucket": self.name, "Key": self.prefix + path}

    def requesting(self, doing: str) -> AbstractContextManager[None]:
        """Wrap every use of `client` in this."""
        return translate_errors(doing, self._server)

    def list(self, folder: str, *, recursive: bool = False) -> list[ListedObject]:
        start = f"{self.prefix}{folder}/"
        depth: Arguments = {} if recursive else {"Delimiter": "/"}
        with self.requesting(f"listing {self.name}/{start}"):
            pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=start, **depth)
            return [
                ListedObject(each["Key"].removeprefix(self.prefix), each["Size"], each["ETag"], each["LastModified"])
                for page in pages
                for each in page.get("Contents", ())
            ]

    def head(self, path: str) -> ObjectInfo | None:
        with self.requesting(f"reading {path}"), ignoring("404", "NoSuchKey"):
            found = self.client.head_object(**self.at(path))
            # Stores differ in the letter case of the names in `Metadata`.
            sha256 = found["ResponseMetadata"]["HTTPHeaders"].get("x-amz-meta-sha256")
            return ObjectInfo(found["ContentLength"], found["ETag"], sha256, found.get("ContentType", ""))
        return None

    def get(self, path: str) -> Version | None:
        with self.requesting(f"reading {self.name}/{self.prefix}{path}"), ignoring("NoSuchKey"):
            found = self.client.get_object(**self.at(path))
            with closing(found["Body"]) as body:
                if "ETag" not in found:
                    raise not_s3_error(self._server)
                return Version(found["ETag"], b"".join(body.iter_chunks(_RECEIVED_AT_ONCE)))
        return None

    def stream(self, path: str, start: int) -> Iterator[bytes]:
        rest: Arguments = {"Range": f"bytes={start}-"} if start else {}
        with (
            self.requesting(f"reading {path}"),
            closing(self.client.get_object(**self.at(path), **rest)["Body"]) as body,
        ):
            yield from body.iter_chunks(_RECEIVED_AT_ONCE)

    def put(self, path: str, asset: Asset, arguments: Arguments, advance: Advance = lambda done: None) -> None:
        """Write an object in one request. It raises the SDK's exceptions, so that callers can tell them apart."""
        [part] = hash_parts(asset, asset.size + 1)
        with asset.open(advance) as body:
            self.client.put_object(**self.at(path), Body=body, ContentMD5=part.content_md5, **arguments)  # type: ignore[arg-type]

    def put_bytes(self, path: str, content: bytes, **condition: Any) -> None:
        """`put` for a page or a record."""
        self.put(path, Asset.of_bytes(path, "file", content), served_with(page_headers(path)) | condition)

    def delete(self, path: str) -> None:
        with self.requesting(f"deleting {path}"), ignoring("NoSuchKey"):
            self.client.delete_object(**self.at(path))


def served_with(headers: Headers, sha256: str | None = None) -> Arguments:
    """The arguments that give a new object its headers and its metadata."""
    arguments = {
        "ContentType": headers.content_type,
        "CacheControl": headers.cache_control,
        "Metadata": sha256 and {"sha256": sha256},
    }
    return {name: value for name, value in arguments.items() if value}
