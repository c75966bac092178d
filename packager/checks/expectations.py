"""What the user declares about a package, as typed in options or in `pkg.toml`."""

from packager.core.toml_files import Table


class Expectations(Table, frozen=True, kw_only=True):
    require: tuple[str, ...] = ()
    external: tuple[str, ...] = ()
    glibc: str | None = None
    macos: str | None = None
    cuda: str | int | None = None
    cudnn: str | int | None = None
    cuda_archs: str | None = None
    max_size: str | int | None = None
    allow: tuple[str, ...] = ()
    strict: bool = False
