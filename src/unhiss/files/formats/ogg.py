"""The pages that Ogg files are made of, and the packets that they carry."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from typing import BinaryIO

LAST = 4  # the flag on a stream's last page
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def read_page(file: BinaryIO) -> bytes | None:
    """The next page. If there is no whole one, None, and the position stays."""
    start = file.tell()
    page = file.read(27)
    if len(page) == 27 and page.startswith(b"OggS"):
        lengths = file.read(page[26])
        page += lengths + file.read(sum(lengths))
        if len(page) == 27 + page[26] + sum(lengths):
            return page
    file.seek(start)
    return None


def with_checksum(page: bytes) -> bytes:
    """`page` with its checksum. Ogg's CRC is zlib's with the bits mirrored and no inversion."""
    blank = page[:22] + bytes(4) + page[26:]
    crc = zlib.crc32(blank.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return page[:22] + crc.to_bytes(4).translate(_MIRRORED) + page[26:]


class Packets:
    """The packets of an Ogg file that may still be growing. Iterate again for the new ones."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._pieces: list[bytes] = []

    def __iter__(self) -> Iterator[bytes]:
        while page := read_page(self._file):
            position = 27 + page[26]
            for length in page[27:position]:
                self._pieces.append(page[position : position + length])
                position += length
                if length < 255:
                    packet, self._pieces = b"".join(self._pieces), []
                    yield packet
