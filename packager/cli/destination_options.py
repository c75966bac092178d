"""The options of the commands that talk to destinations."""

import click

from packager.cli.options import Callback
from packager.publish.retrying import Patience

_USUAL = Patience()
_OPTIONS = [
    click.option(
        "--timeout",
        type=float,
        default=_USUAL.timeout,
        metavar="SECONDS",
        show_default=True,
        help="How long a request may stand still.",
    ),
    click.option(
        "--retries",
        type=int,
        default=_USUAL.retries,
        metavar="N",
        show_default=True,
        help="How often to try again without headway.",
    ),
    click.option(
        "--retry-delay",
        type=float,
        default=_USUAL.delay,
        metavar="SECONDS",
        show_default=True,
        help="The first wait before a retry; each later one is twice as long.",
    ),
    click.option("--azure-identity", is_flag=True, help="Log in to Azure as this machine or its user."),
]


def connection_options(function: Callback) -> Callback:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function
