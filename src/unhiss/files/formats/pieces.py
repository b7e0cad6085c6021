"""Reading and moving long stretches of a file in pieces, so that memory stays small."""

from __future__ import annotations

import os
from typing import BinaryIO

_PIECE = 1 << 20


def splice(file: BinaryIO, start: int, stop: int, data: bytes) -> None:
    """Put `data` in place of the bytes from `start` to `stop`, and move what follows."""
    end = file.seek(0, os.SEEK_END)
    shift = start + len(data) - stop
    if shift:
        positions = range(stop, end, _PIECE)
        for position in reversed(positions) if shift > 0 else positions:
            file.seek(position)
            piece = file.read(min(_PIECE, end - position))
            file.seek(position + shift)
            file.write(piece)
        file.truncate(end + shift)
    file.seek(start)
    file.write(data)


def only_zeros_from(file: BinaryIO, position: int) -> bool:
    """Whether the rest of the file is space that was reserved and never written."""
    file.seek(position)
    return not any(piece.strip(b"\0") for piece in iter(lambda: file.read(1 << 16), b""))


def read_up_to(file: BinaryIO, size: int) -> bytes:
    """Read in pieces, so that a false size does not reserve gigabytes."""
    data = bytearray()
    while len(data) < size and (piece := file.read(min(size - len(data), _PIECE))):
        data += piece
    return bytes(data)


def read_arrived(file: BinaryIO, size: int) -> bytes:
    """Up to `size` bytes. A pipe gives what has arrived, and is not waited on for the rest."""
    return getattr(file, "read1", file.read)(size)
