"""Merge, check, sign and publish a native library's per-platform builds.

The names in `__all__` are the Python API. Every module below this package is internal.
"""

TYPE_CHECKING = False  # Importing `typing` here would lengthen the moment in which Ctrl-C cannot be handled.

if TYPE_CHECKING:
    from packager.api import (
        PkgError,
        UsageError,
        aar,
        archive,
        build,
        check,
        diff,
        download,
        init,
        inspect,
        list_layouts,
        merge,
        npm,
        nuget,
        promote,
        prune,
        release,
        schema,
        sign,
        stamp,
        test,
        verify,
        wheel,
    )

__all__ = [
    "PkgError",
    "UsageError",
    "aar",
    "archive",
    "build",
    "check",
    "diff",
    "download",
    "init",
    "inspect",
    "list_layouts",
    "merge",
    "npm",
    "nuget",
    "promote",
    "prune",
    "release",
    "schema",
    "sign",
    "stamp",
    "test",
    "verify",
    "wheel",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Every command starts by importing this package, and must not pay for the rest.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from packager import api

        return getattr(api, name)
