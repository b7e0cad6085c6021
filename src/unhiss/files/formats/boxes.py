"""The nested boxes that MP4 and MOV files are made of."""

from __future__ import annotations

import io
import struct
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

_PARENTS = (b"trak", b"mdia", b"minf", b"stbl")


class Box(NamedTuple):
    name: bytes
    start: int
    body: int
    stop: int

    def read(self, file: BinaryIO) -> bytes:
        """The content, without the header, as far as the file holds it."""
        stop = min(self.stop, file.seek(0, io.SEEK_END))
        return file.read(max(0, stop - file.seek(self.body)))


def boxes(file: BinaryIO) -> Iterator[Box]:
    """The boxes at the top of `file`. The last may claim to end after it."""
    start, stop = 0, file.seek(0, io.SEEK_END)
    while start + 8 <= stop:
        file.seek(start)
        size, name, large = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        body = start + (16 if size == 1 else 8)
        size = {0: stop - start, 1: large}.get(size, size)
        if start + size < body:
            return
        yield Box(name, start, body, start + size)
        start += size


def children(data: bytes) -> list[tuple[bytes, bytes]]:
    """The name and content of each box in `data`."""
    file = io.BytesIO(data)
    return [(each.name, each.read(file)) for each in boxes(file)]


def box(name: bytes, content: bytes) -> bytes:
    """A box as it is stored."""
    return struct.pack(">I", 8 + len(content)) + name + content


def find(data: bytes, *path: bytes) -> bytes:
    """The content of the first box at `path` below `data`, or nothing."""
    for wanted in path:
        data = next((content for name, content in children(data) if name == wanted), b"")
    return data


def rebuilt(data: bytes, change: Callable[[bytes, bytes], bytes]) -> bytes:
    """`data` with each innermost box replaced by what `change` makes of its name and content."""
    return b"".join(
        box(name, rebuilt(content, change)) if name in _PARENTS else change(name, content)
        for name, content in children(data)
    )
