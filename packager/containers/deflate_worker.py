"""A program that deflates many small files: `python deflate_worker.py LEVEL OUTPUT < FILES`.

FILES is a marshalled list of paths, offsets and lengths. The deflate streams go to OUTPUT, one after another. For each,
three integers go to standard output: the CRC of what was read, and the stream's length and CRC.

It must give the bytes that `deflate.py` gives. It imports nothing from `pkg`, so that it starts quickly.
"""

import marshal
import os
import sys
from array import array

from zlib_ng.zlib_ng import compress, crc32

_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_BUFFER_SIZE = 128 * 1024
_NICENESS = 10
_RAW_DEFLATE = -15


def main(level: int, output_path: str) -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)  # The scan and the checks come first, since they cannot be shared among cores.
    results = array("Q")
    with open(output_path, "wb", _BUFFER_SIZE) as output:  # noqa: PTH123 - pathlib is slow to import.
        for path, offset, length in marshal.loads(sys.stdin.buffer.read()):
            descriptor = os.open(path, _READ_BYTES)
            if offset:
                os.lseek(descriptor, offset, os.SEEK_SET)
            content = os.read(descriptor, length)
            os.close(descriptor)
            deflated = compress(content, level, _RAW_DEFLATE)
            results.extend((crc32(content), output.write(deflated), crc32(deflated)))
    sys.stdout.buffer.write(results)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
