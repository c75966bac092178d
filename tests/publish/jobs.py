"""Releases in processes of their own, which can be killed. They are forked where that is possible, for speed."""

import multiprocessing
import os

from tests.publish.builds import publish

_START = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"
_CONTEXT = multiprocessing.get_context(_START)
_CONTEXT.set_forkserver_preload(["pytest", "packager.steps.release", "packager.destinations.github.destination"])


def job(*folders, **options):
    """A process that has not been started yet."""
    return _CONTEXT.Process(target=_run, args=[dict(os.environ), folders, options])


def _run(environment, folders, options):
    os.environ.clear()
    os.environ.update(environment)
    publish(*folders, **options)
