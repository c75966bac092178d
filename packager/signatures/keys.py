"""Find the OpenPGP key that the user gave.

pysequoia is imported only when a key is given, because it has no wheel for some systems and `pkg` must still run there.
"""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from packager.core.errors import PkgError
from packager.core.secrets import secret
from packager.signatures.key_text import KEY_VARIABLE

if TYPE_CHECKING:
    from packager.signatures.openpgp import PublicKeys, SigningKey


def load_signing_key(file: Path | None) -> "SigningKey | None":
    """The key in `file`, else the one in `PKG_SIGNING_KEY`, else None. A key that cannot sign is refused here."""
    if not _is_given(file):
        return None
    from packager.signatures.openpgp import read_signing_key

    return read_signing_key(file)


def load_public_keys(file: Path | None) -> "PublicKeys | None":
    """Every key in `file`, such as a project's `KEYS`; else the one in `PKG_SIGNING_KEY`, else None."""
    if not _is_given(file):
        return None
    from packager.signatures.openpgp import read_public_keys

    return read_public_keys(file)


def _is_given(file: Path | None) -> bool:
    """Whether the user gave a key. Raises if so and pysequoia is not installed."""
    if not (file or (secret(KEY_VARIABLE) or "").strip()):
        return False
    if find_spec("pysequoia") is None:
        hint = "use Python 3.12 to 3.14, or install Rust and run `pip install pysequoia`"
        raise PkgError("OpenPGP needs pysequoia, which has no wheel for this Python on this system", hint=hint)
    return True
