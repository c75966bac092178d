"""Recover keys and passphrases that an editor or a CI secret store has re-encoded, quoted or padded."""

import base64
import re

from packager.core.text import decode, unquoted

KEY_VARIABLE = "PKG_SIGNING_KEY"

# The first byte of a secret or public key packet, in the old and the new packet format.
_KEY_PACKET = re.compile(rb"[\x94-\x9b\xc5\xc6]")
_BLOCK = re.compile(r"BEGIN\sPGP\s(?:PRIVATE|SECRET|PUBLIC)\sKEY\sBLOCK-+(.*?)-+END\sPGP", re.DOTALL)
# Line breaks may have been lost, so the body cannot be found by the blank line after headers such as `Comment:`. It is
# found by the letters that a key packet starts with in base64.
_BODY = re.compile(r"(?<!\S)[lmx][A-Za-z0-9+/]{59}.*", re.DOTALL)
_CHECKSUM = re.compile(r"=[A-Za-z0-9+/]{4}$")
_PADDING = re.compile(r"\A[\ufeff\s]+|(?:\s|\\r\\n|\\n)+\Z")


def trimmed(value: str) -> str:
    """Strip a leading byte order mark, surrounding white space, and trailing backslash-escaped line ends."""
    return _PADDING.sub("", value)


def key_packets(data: bytes, origin: str) -> bytes:
    """The OpenPGP packets of a key export that is binary, armoured, or either of those in base64.

    Raises `ValueError` for anything else.
    """
    if _KEY_PACKET.match(data):
        return data
    text = re.sub(r"\\+[nr]", "\n", decode(data, origin))
    bodies = [body[0] for block in _BLOCK.findall(text) if (body := _BODY.search(block))]
    if bodies:
        return b"".join(map(_from_base64, bodies))
    unwrapped = _from_base64(unquoted(text))
    if _KEY_PACKET.match(unwrapped) or b"BEGIN PGP" in unwrapped.replace(b"\0", b""):
        return key_packets(unwrapped, origin)
    raise ValueError("no key block")


def _from_base64(text: str) -> bytes:
    return base64.b64decode(_CHECKSUM.sub("", "".join(text.split())), validate=True)
