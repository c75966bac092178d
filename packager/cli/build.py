"""`pkg build`."""

from packager.cli.command import command
from packager.cli.packaged import show
from packager.config.options import BuildRequest
from packager.steps import build as step


@command(
    BuildRequest,
    examples=["pkg build", "pkg build --only jar --set stamp.nightly=true", "pkg build --set matrix.variant=openblas"],
)
def build(request: BuildRequest) -> None:
    """Make everything that a pkg.toml asks for, reading and compressing each library once."""
    built = step.build(request)
    if built.release is None:
        show(built)
        return
    from packager.cli.release import release_json, report_release

    show(built, {"release": release_json(built.release)}, built.release.url)
    report_release(built.release)
