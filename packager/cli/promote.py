"""`pkg promote`."""

from packager.cli.command import command
from packager.cli.packaged import show
from packager.steps.promoting.options import PromoteRequest


@command(
    PromoteRequest,
    examples=["pkg promote github@newest --version v1.2.0", "pkg promote dist --version v1.2.0 -o final"],
)
def promote(request: PromoteRequest) -> None:
    """Give a tested nightly its final version, without building again.

    Names and metadata change, and every binary keeps its bytes. The result is an output folder for `pkg test`,
    `pkg sign` and `pkg release`, whose tag goes on the commit that was built.
    """
    from packager.steps import promote as step

    show(step.promote(request))
