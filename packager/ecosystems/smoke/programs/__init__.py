"""Small programs that load libraries with the system's loader alone, and a stand-in for DLLs that Wine lacks.

They ship compiled, so that `pkg test` needs no cross compiler. `make generated` builds them from the C files here, and
a test fails unless that gives the same bytes. They are compressed so that packaging tools do not take `pkg`'s wheel
for one platform's.
"""

import gzip
from pathlib import Path

from packager.core.resources import package_folder


def copy_program(name: str, target: Path) -> Path:
    target.write_bytes(gzip.decompress((package_folder(__package__) / f"{name}.gz").read_bytes()))
    target.chmod(0o755)
    return target
