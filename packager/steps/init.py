"""Write a first `pkg.toml` from what the inputs hold."""

import logging
from dataclasses import dataclass
from pathlib import Path

from packager.config.template import first_config
from packager.containers.scan import Scanner
from packager.core.errors import PkgError
from packager.core.options import option
from packager.core.staging import write_whole
from packager.ecosystems.table import ECOSYSTEMS, known_formats
from packager.linking.package_view import PackageView
from packager.model.format import PLAIN
from packager.model.output_spec import OutputSpec
from packager.steps.finished_packages import reading_findings
from packager.transforms.selection import select

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class InitRequest:
    inputs: tuple[str, ...] = option("What the build makes.", (".",), metavar="[INPUT]...", positional=True)
    config: Path = option("The file to write.", Path("pkg.toml"), metavar="FILE", default_text="pkg.toml")
    force: bool = option("Replace that file if it exists.", False)


def init(request: InitRequest) -> str:
    """Write the config, and return its text."""
    inputs, path = request.inputs, request.config
    if path.exists() and not request.force:
        raise PkgError(f"{path} exists already", hint="pass --force to replace it, or --config to name another")
    with Scanner(known_formats(), skip=[Path("dist"), path]) as scanner:
        scanned = scanner.scan(inputs, [each.format for each in ECOSYSTEMS if each.repackages])
    try:
        trees, _ = select(scanned, OutputSpec(), PLAIN)
    except PkgError as error:
        error.hint = "`require` would lack the platforms in those files, so unpack them or leave them out of the inputs"
        raise
    for finding in reading_findings([PackageView(tree) for tree in trees], allow=()):
        if finding.severity != "note":
            log.warning("%s: %s: %s", finding.package, finding.path, finding.message)
    if not any(tree.binary_platforms for tree in trees):
        hint = "name the folders or archives that the build makes, as in `pkg init 'drops/*'`"
        raise PkgError("no native binary was found in the inputs", details=inputs, hint=hint)
    text = first_config(inputs, trees)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, text.encode())
    return text
