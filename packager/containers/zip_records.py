"""The records of the ZIP format (PKWARE's APPNOTE, section 4.3)."""

import struct

LOCAL_SIGNATURE = b"PK\x03\x04"
CENTRAL_SIGNATURE = b"PK\x01\x02"
END_SIGNATURE = b"PK\x05\x06"
END_64_SIGNATURE = b"PK\x06\x06"
END_64_LOCATOR_SIGNATURE = b"PK\x06\x07"

LOCAL_HEADER = struct.Struct("<4s5H3L2H")
CENTRAL_HEADER = struct.Struct("<4s6H3L5H2L")
END = struct.Struct("<4s4H2LH")
END_64 = struct.Struct("<4sQ2H2L4Q")
END_64_LOCATOR = struct.Struct("<4sLQL")

STORED = 0
DEFLATED = 8
BZIP2 = 12
LZMA = 14
UNIX = 3
UTF8_NAME = 0x800
FULL_16 = 0xFFFF
FULL_32 = 0xFFFFFFFF
"""A field with all its bits set means that the real value is in a Zip64 record."""
