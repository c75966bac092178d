"""Keys and passphrases, from whatever an editor or a CI system's secret store has made of them."""

import base64
import re

from packager.core.text import decode, unquoted

# The first byte of a secret or public key packet, in the old and the new packet format.
_KEY_PACKET = re.compile(rb"[\x94-\x9b\xc5\xc6]")
_BLOCK = re.compile(r"BEGIN\sPGP\s(?:PRIVATE|SECRET|PUBLIC)\sKEY\sBLOCK-+(.*?)-+END\sPGP", re.DOTALL)
# Line ends may be lost, so the body is told from `Comment:` lines by how a key packet starts in base64.
_BODY = re.compile(r"(?<!\S)[lmx][A-Za-z0-9+/]{59}.*", re.DOTALL)
_CHECKSUM = re.compile(r"=[A-Za-z0-9+/]{4}$")
_PADDING = re.compile(r"\A[\ufeff\s]+|(?:\s|\\r\\n|\\n)+\Z")


def trimmed(value: str) -> str:
    """Without a byte order mark, white space at either end, or an escaped line end."""
    return _PADDING.sub("", value)


def key_packets(data: bytes, origin: str) -> bytes:
    """Read a binary export, an armoured one, or either in base64. Anything else is a `ValueError`."""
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
