"""Replacing part of a finished file without a second copy of it."""

from __future__ import annotations

import os
from io import BufferedIOBase

_PIECE = 1 << 20


def splice(file: BufferedIOBase, start: int, stop: int, data: bytes) -> None:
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
