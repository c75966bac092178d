"""Upload a large file as blocks in parallel, skipping those that an earlier attempt uploaded."""

import hashlib
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from azure.core.exceptions import ResourceNotFoundError
from azure.storage.blob import BlobBlock, BlobClient

from packager.core.progress import Advance
from packager.destinations.site.azure.account import BLOCK_SIZE
from packager.publish.asset import Asset, Body

_PARALLEL_BLOCKS = 4
_buffer_slots = threading.BoundedSemaphore(_PARALLEL_BLOCKS)
"""Limits the number of blocks in memory, across all concurrent uploads."""


def stage_blocks(blob: BlobClient, asset: Asset, advance: Advance) -> tuple[list[BlobBlock], str]:
    """Upload the blocks, and return them with the SHA-256 of their content. They are invisible until committed."""
    staged: set[str] = set()
    with suppress(ResourceNotFoundError):
        staged = {block.id for block in blob.get_block_list("uncommitted")[1]}
    digest = hashlib.sha256()
    blocks: list[BlobBlock] = []
    failures: list[BaseException] = []

    def next_block(body: Body) -> tuple[str, bytes]:
        content = body.read(BLOCK_SIZE)
        digest.update(content)
        # A block's id is the digest of the file up to its end, so a staged block with that id has the right bytes.
        blocks.append(BlobBlock(digest.hexdigest()[:48]))
        return blocks[-1].id, content

    def send(name: str, content: bytes) -> None:
        if name not in staged:
            blob.stage_block(name, content, validate_content="md5")
        advance(len(content))

    def sent(future: Future[None]) -> None:
        if failure := future.exception():
            failures.append(failure)
        _buffer_slots.release()

    with asset.open() as body, ThreadPoolExecutor(_PARALLEL_BLOCKS) as pool:
        while body.tell() < asset.size and not failures:
            _buffer_slots.acquire()
            try:
                future = pool.submit(send, *next_block(body))
            except BaseException:
                _buffer_slots.release()
                raise
            future.add_done_callback(sent)
    if failures:
        raise failures[0]
    return blocks, digest.hexdigest()
