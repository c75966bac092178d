"""Give `check`, `inspect` and `diff` a published release as a folder of its files."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from packager.core.scratch import scratch_folder
from packager.steps.published.options import FetchOptions
from packager.steps.published.reference import is_release

if TYPE_CHECKING:
    from packager.steps.published.contents import PublishedRelease

log = logging.getLogger(__name__)


@contextmanager
def as_paths(arguments: Sequence[str], options: FetchOptions, likely_prefix: str = "") -> Iterator[list[str]]:
    """The arguments, with each RELEASE replaced by a temporary folder that holds its packages."""
    with ExitStack() as folders:
        paths = []
        for argument in arguments:
            if is_release(argument):
                from packager.steps.published.contents import open_release

                release = open_release(argument, options, likely_prefix)
                log.info("reading %s", release.label)
                paths.append(str(folders.enter_context(as_folder(release))))
            else:
                paths.append(argument)
        yield paths


@contextmanager
def as_folder(release: "PublishedRelease") -> Iterator[Path]:
    """A temporary folder with the release's packages."""
    from packager.steps.published.fetching import fetch_files

    with scratch_folder() as scratch:
        # Findings on loose files are reported under the folder's name.
        folder = scratch / release.info.tag.rpartition("/")[2]
        fetch_files(release, release.packages, folder)
        yield folder
