"""Send a large file as blocks, several at once, going on where an earlier attempt stopped."""

import hashlib
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from azure.core.exceptions import ResourceNotFoundError
from azure.storage.blob import BlobBlock, BlobClient

from packager.core.progress import Advance
from packager.publish.asset import Asset, Body
from packager.publish.azure_account import BLOCK_SIZE

LARGEST_FILE = 50_000 * BLOCK_SIZE
_AT_ONCE = 4
_room = threading.BoundedSemaphore(_AT_ONCE)
"""Blocks in memory, however many files are on their way."""


def stage_blocks(blob: BlobClient, asset: Asset, advance: Advance) -> tuple[list[BlobBlock], str]:
    """The blocks to commit, and the SHA-256 of what they hold. Nobody sees them until then."""
    staged: set[str] = set()
    with suppress(ResourceNotFoundError):
        staged = {block.id for block in blob.get_block_list("uncommitted")[1]}
    digest = hashlib.sha256()
    blocks: list[BlobBlock] = []
    failures: list[BaseException] = []

    def next_block(body: Body) -> tuple[str, bytes]:
        content = body.read(BLOCK_SIZE)
        digest.update(content)
        # Named by the digest of the file so far, a block that is there already is sure to be the right one.
        blocks.append(BlobBlock(digest.hexdigest()[:48]))
        return blocks[-1].id, content

    def send(name: str, content: bytes) -> None:
        if name not in staged:
            blob.stage_block(name, content, validate_content="md5")
        advance(len(content))

    def sent(future: Future[None]) -> None:
        if failure := future.exception():
            failures.append(failure)
        _room.release()

    with asset.open() as body, ThreadPoolExecutor(_AT_ONCE) as pool:
        while body.tell() < asset.size and not failures:
            _room.acquire()
            try:
                future = pool.submit(send, *next_block(body))
            except BaseException:
                _room.release()
                raise
            future.add_done_callback(sent)
    if failures:
        raise failures[0]
    return blocks, digest.hexdigest()
