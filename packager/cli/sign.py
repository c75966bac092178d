"""`pkg sign`."""

from pathlib import Path

import click

from packager.cli import console
from packager.cli.options import PATH, command
from packager.cli.stamp_options import stamp_options
from packager.core.stamping import StampRequest
from packager.core.text import count


@command("pkg sign --key release-key.asc", "pkg sign --with jarsigner --with minisign")
@click.option("--from", "folder", type=PATH, default="dist", metavar="DIR", help="The output folder.  [default: dist]")
@click.option("--key", type=PATH, metavar="FILE", help="An OpenPGP secret key.  [default: the text of PKG_SIGNING_KEY]")
@click.option(
    "--with",
    "profiles",
    multiple=True,
    metavar="PROFILE",
    help="Sign with an outside program: jarsigner, nuget, gpg, minisign, cosign, or your own profile's file.",
)
@stamp_options
def sign(folder: Path, key: Path | None, profiles: tuple[str, ...], stamp: StampRequest) -> None:
    """Sign every file to be published, SHA256SUMS and release.json, and state their provenance.

    The key's passphrase is PKG_SIGNING_PASSPHRASE. Signatures that are still good stay as they are.
    """
    from packager.steps.sign import sign_folder

    signed = sign_folder(folder, key, profiles, stamp)
    signatures = [
        {"name": each.name, "path": str(folder / each.name), "subject": each.subject, "signer": each.signer}
        for each in signed.manifest.signatures
    ]
    document = {"key": signed.fingerprint, "signatures": signatures, "written": signed.written}
    console.result(document, "\n".join(str(folder / name) for name in signed.written))
    done = f"wrote {count(len(signed.written), 'file')}" if signed.written else "everything was signed already"
    console.say(done + (f"; the key is {signed.fingerprint}" if signed.fingerprint else ""))
