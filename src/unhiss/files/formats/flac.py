"""The metadata blocks that a FLAC file starts with."""

from __future__ import annotations

import re
from typing import BinaryIO

from unhiss.files.damage import ENDS_EARLY, JOINED, damaged
from unhiss.files.formats.pieces import read_up_to
from unhiss.files.kinds import skip_id3

STREAMINFO, PADDING, APPLICATION, SEEKTABLE, COMMENTS, CUESHEET, PICTURE = range(7)
Block = tuple[int, bytes]


def read_blocks(file: BinaryIO) -> list[Block]:
    """The metadata blocks. The file is left at the first audio frame."""
    file.seek(skip_id3(file) + 4)
    blocks: list[Block] = []
    while True:
        head = file.read(4)
        body = read_up_to(file, size := int.from_bytes(head[1:]))
        if len(head) < 4 or len(body) < size:
            raise damaged(ENDS_EARLY)
        blocks.append((head[0] & 0x7F, body))
        if head[0] & 0x80:
            return blocks


def blocks_of(path: str) -> list[Block]:
    """The metadata blocks of a file."""
    with open(path, "rb") as file:
        return read_blocks(file)


def checksum_of_all(path: str) -> bytes:
    """The MD5 that the header states for the audio. Raises if another FLAC follows this one."""
    with open(path, "rb") as file:
        stated, tail = read_blocks(file)[0][1][18:], b""
        while piece := file.read(1 << 20):
            if re.search(rb"fLaC[\0\x80]\0\0\x22", tail + piece):
                raise damaged(JOINED)
            tail = piece[-7:]
    return stated
