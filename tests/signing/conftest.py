import os
import re

import pytest

from tests.signing.certificate import Certificate
from tests.signing.keyring import PASSPHRASE, new_keyring

_STEERS_A_SIGNER = re.compile(r"(CODESIGN|COSIGN|GPG|JARSIGNER|MINISIGN|OSSLSIGNCODE|SIGNTOOL)_.*|SYSTEM_COLLECTIONURI")


@pytest.fixture(autouse=True)
def _no_keys_of_the_machine(monkeypatch):
    for name in filter(_STEERS_A_SIGNER.fullmatch, list(os.environ)):
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def keyring():
    with new_keyring() as made:
        yield made


@pytest.fixture(scope="session")
def key(keyring):
    """As projects keep one: a primary key that only certifies, with subkeys and a passphrase."""
    subkeys = [("cv25519", "encr", "never"), ("ed25519", "sign", "1y")]
    return keyring.generate(usage="cert", subkeys=subkeys, passphrase=PASSPHRASE)


@pytest.fixture(scope="session")
def other_key(keyring):
    return keyring.generate()


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return Certificate.make(tmp_path_factory.mktemp("certificate"))
