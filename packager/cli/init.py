"""`pkg init`."""

from packager.cli import console
from packager.cli.command import command
from packager.steps import init as step


@command(step.InitRequest, examples=["pkg init 'drops/*'"])
def init(request: step.InitRequest) -> None:
    """Look at the inputs, or at the working folder, and write a commented pkg.toml that packages them."""
    text = step.init(request)
    console.result({"path": str(request.config), "text": text}, str(request.config))
    console.say("read it through, then run `pkg build`")
