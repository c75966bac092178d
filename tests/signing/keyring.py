"""Keys made by gpg, and gpg as the judge of signatures."""

import re
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.tools import run, tool

PASSPHRASE = "correct hörse $battery"
LONG_AGO = ("--faked-system-time", "20200101T000000")


@dataclass(frozen=True)
class Key:
    fingerprint: str
    secret: Path
    public: Path
    passphrase: str

    @property
    def env(self):
        """As a CI job has it."""
        return {"PKG_SIGNING_KEY": self.secret.read_text(), "PKG_SIGNING_PASSPHRASE": self.passphrase}


class Keyring:
    def __init__(self, home):
        self.home = home

    def gpg(self, *arguments, passphrase="", **options):
        unattended = ["--batch", "--yes", "--disable-dirmngr", "--pinentry-mode", "loopback", "--passphrase-fd", "0"]
        return run("gpg", "--homedir", self.home, *unattended, *arguments, input=passphrase + "\n", **options)

    def generate(self, algorithm="ed25519", usage="sign", expires="never", subkeys=(), passphrase="", options=()):
        """Each of `subkeys` is an algorithm, a usage and a lifetime."""
        owner = "Releases <releases@example.invalid>"
        made = ["--status-fd", "1", *options, "--quick-generate-key", owner, algorithm, usage, expires]
        fingerprint = re.search(r"KEY_CREATED \w (\w+)", self.gpg(*made, passphrase=passphrase).stdout)[1]
        for subkey in subkeys:
            self.gpg(*options, "--quick-add-key", fingerprint, *subkey, passphrase=passphrase)
        return self.export(fingerprint, passphrase)

    def export(self, fingerprint, passphrase="", how=("--armor", "--export-secret-keys")):
        folder = Path(tempfile.mkdtemp(dir=self.home))
        self.gpg("--output", folder / "secret.asc", *how, fingerprint, passphrase=passphrase)
        self.gpg("--output", folder / "public.asc", "--armor", "--export", fingerprint)
        return Key(fingerprint, folder / "secret.asc", folder / "public.asc", passphrase)

    def revoke(self, key):
        # gpg leaves a revocation for each new key, with a colon in front against mistakes.
        revocation = self.home / "openpgp-revocs.d" / f"{key.fingerprint}.rev"
        revocation.write_text(revocation.read_text().replace(":-----BEGIN", "-----BEGIN"))
        self.gpg("--import", revocation)
        return self.export(key.fingerprint, key.passphrase)

    def signer_of(self, path):
        """The primary key that gpg finds behind the good signature beside a file."""
        status = self.gpg("--status-fd", "1", "--verify", f"{path}.asc", path).stdout
        assert "GOODSIG" in status
        return re.search(r"VALIDSIG .* (\w+)", status)[1]


@contextmanager
def new_keyring():
    tool("gpg")
    # The agent's socket lies in this folder, so pytest's own paths are too long for it.
    with tempfile.TemporaryDirectory(prefix="gpg-", ignore_cleanup_errors=True) as home:
        (Path(home) / "gpg-agent.conf").write_text("s2k-count 65536\ndefault-cache-ttl 0\n")
        try:
            yield Keyring(Path(home))
        finally:
            run("gpgconf", "--homedir", home, "--kill", "gpg-agent")
