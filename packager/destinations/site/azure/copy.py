"""Have Azure copy a blob within its container, so that a large file is sent only once."""

import time

from azure.core import MatchConditions
from azure.core.exceptions import HttpResponseError
from azure.storage.blob import BlobClient

from packager.core.text import unquoted

_POLLS = 60
_POLL_INTERVAL = 1
_REFUSALS = (400, 401, 403, 404, 501)


def copy_blob(source: BlobClient, target: BlobClient, etag: str) -> bool:
    """Copy the blob with its metadata, if it still has this ETag. Returns False if there is no copy."""
    try:
        # No SAS token is added to the source's address, because Azure keeps that among the copy's public properties.
        status = target.start_copy_from_url(
            source.url,
            source_etag=f'"{unquoted(etag)}"',
            source_match_condition=MatchConditions.IfNotModified,
            match_condition=MatchConditions.IfMissing,
        )["copy_status"]
    except HttpResponseError as error:
        if error.status_code not in _REFUSALS:
            raise
        return False
    for _ in range(_POLLS):
        if status != "pending":
            break
        time.sleep(_POLL_INTERVAL)
        status = target.get_blob_properties().copy.status or "failed"
    if status != "success":
        target.delete_blob()  # An unfinished copy is an empty blob.
    return status == "success"
