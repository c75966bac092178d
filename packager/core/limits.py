"""Bounds on input, set well above what real builds bring. `docs/limits.md` lists them."""

ENTRIES = 500_000
"""Files and folders in all the inputs of one command."""

UNPACKED_SIZE = 256 * 10**9
"""Bytes in all the inputs of one command, once unpacked."""

RATIO = 200
RATIO_APPLIES_ABOVE = 8 * 10**9
"""An input that unpacks to more than this may be at most `RATIO` times its own size."""

NESTING = 4
"""Archives inside one another."""

NAME_BYTES = 1024
"""A path inside an input, or a link's target."""

METADATA_SIZE = 32 * 10**6
"""One manifest, POM, RECORD or other file that is read as text."""

ALL_METADATA_SIZE = 256 * 10**6
"""All such files together, because they stay in memory."""
