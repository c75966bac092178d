"""The options of the rules, gathered as `expect`, and those of reading inputs."""

import click

from packager.cli.options import gathered
from packager.model.policy import Policy

zip_encoding_option = click.option(
    "--zip-encoding", metavar="gbk", help="The encoding of the names in a zip that does not state it."
)
allow_unexamined_option = click.option(
    "--allow", multiple=True, metavar="unexamined[:GLOB]", help="Accept an input that pkg cannot read."
)

check_options = gathered(
    "expect",
    Policy,
    require=click.option("--require", multiple=True, metavar="PLATFORM,...", help="Platforms that must be there."),
    external=click.option("--external", multiple=True, metavar="GLOB", help="A library that users bring."),
    glibc=click.option("--glibc", metavar="2.28", help="The oldest glibc that must work."),
    macos=click.option("--macos", metavar="13.0", help="The oldest macOS that must work."),
    cuda=click.option("--cuda", metavar="12", help="The CUDA version that the build is for."),
    cudnn=click.option("--cudnn", metavar="9", help="The cuDNN version that the build is for."),
    cuda_archs=click.option("--cuda-archs", metavar="'75-real;86'", help="GPUs that must work, in CMake's syntax."),
    max_size=click.option("--max-size", metavar="250MB", help="The most that one package may weigh."),
    allow=click.option("--allow", multiple=True, metavar="RULE[:GLOB]", help="Accept a rule's findings."),
    strict=click.option("--strict", is_flag=True, help="Fail on warnings too."),
)
