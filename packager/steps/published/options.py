"""The options of every command that takes a published release as an input."""

from dataclasses import dataclass

from packager.core.tag_prefix import tag_prefix_option
from packager.destinations.connection_options import ConnectionOptions


@dataclass(frozen=True, kw_only=True)
class FetchOptions(ConnectionOptions):
    """How to find and fetch a published release."""

    tag_prefix: str = tag_prefix_option("Look only at the releases whose tags begin with this, such as engine/.")
