"""What holds for every outside program that `pkg` hands a package to."""

import os
import re
from collections.abc import Iterable

from packager.core.errors import PkgError


def inherited_environment() -> dict[str, str]:
    """Ours, without the OpenPGP key and its passphrase."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PKG_SIGNING_")}


def require_literal_arguments(program: str, arguments: Iterable[str], file: str, hint: str) -> None:
    """Windows runs a batch file through cmd.exe, even when it is told to use no shell."""
    if program.lower().endswith((".bat", ".cmd")) and re.search(r'[&|<>^%!"\r\n]', "".join(arguments)):
        raise PkgError(f"cannot hand {file} to a batch file: cmd.exe would act on an argument", hint=hint)
