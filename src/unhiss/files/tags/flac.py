"""FLAC's metadata blocks: comments, pictures, cue sheets and applications' own data."""

from __future__ import annotations

import base64
import re
from contextlib import suppress
from fractions import Fraction
from typing import BinaryIO

from unhiss.files.kinds import skip_id3
from unhiss.files.recording import JOINED, Recording, damaged
from unhiss.files.splice import splice
from unhiss.files.tags import comments, positions
from unhiss.files.tags.id3 import outer_tags

STREAMINFO, PADDING, APPLICATION, SEEKTABLE, COMMENTS, CUESHEET, PICTURE = range(7)
Block = tuple[int, bytes]
# The speakers that FLAC implies for 1 to 8 channels.
IMPLIED = (0x4, 0x3, 0x7, 0x33, 0x607, 0x60F, 0x70F, 0x63F)


def read_blocks(file: BinaryIO) -> list[Block]:
    """The metadata blocks. The file is left at the first audio frame."""
    file.seek(skip_id3(file) + 4)
    blocks: list[Block] = []
    while True:
        head = file.read(4)
        body = file.read(size := int.from_bytes(head[1:]))
        if len(head) < 4 or len(body) < size:
            raise damaged("it ends before its audio begins")
        blocks.append((head[0] & 0x7F, body))
        if head[0] & 0x80:
            return blocks


def read_comments(path: str, *, pictures: bool) -> list[bytes]:
    """The comments, with the pictures in Ogg's form if asked for."""
    found = []
    with open(path, "rb") as file:
        for kind, body in read_blocks(file):
            if kind == COMMENTS:
                found += comments.unpack(body)[1]
            elif kind == PICTURE and pictures:
                found.append(comments.PICTURE + base64.b64encode(body))
    return found


def checksum_of_all(path: str) -> bytes:
    """The MD5 that the header states for the audio. Raises if another FLAC follows this one."""
    with open(path, "rb") as file:
        stated, tail = read_blocks(file)[0][1][18:], b""
        while piece := file.read(1 << 20):
            if re.search(rb"fLaC[\0\x80]\0\0\x22", tail + piece):
                raise damaged(JOINED)
            tail = piece[-7:]
    return stated


def speakers(path: str, channels: int) -> int:
    """The channel mask: the one that a comment states, or else the implied one."""
    for comment in read_comments(path, pictures=False) if channels > 2 else ():
        if comment.upper().startswith(comments.SPEAKERS):
            with suppress(ValueError):
                return int(comment.removeprefix(comment[: len(comments.SPEAKERS)]), 16)
    return IMPLIED[channels - 1]


def carry_over(source: Recording, path: str) -> None:
    """Give the new FLAC file at `path` the metadata of `source`."""
    leading = trailing = b""
    if source.kind.name == "flac" and source.path:
        leading, trailing = outer_tags(source.path)
        with open(source.path, "rb") as original:
            blocks = [each for each in read_blocks(original)[1:] if each[0] != SEEKTABLE]
        if source.ratio != 1:
            blocks = [(kind, _rescaled(kind, body, source.ratio)) for kind, body in blocks]
    else:
        blocks = _converted(source)
    with open(path, "r+b") as file:
        own = read_blocks(file)
        blocks.insert(0, own[0])
        stored = b"".join(
            bytes([kind | (0x80 if index == len(blocks) else 0)]) + len(body).to_bytes(3) + body
            for index, (kind, body) in enumerate(blocks, 1)
        )
        splice(file, 0, file.tell(), leading + b"fLaC" + stored)
        file.seek(0, 2)
        file.write(trailing)


def _rescaled(kind: int, body: bytes, ratio: Fraction) -> bytes:
    if kind == COMMENTS:
        vendor, entries = comments.unpack(body)
        return comments.pack(vendor, positions.rescaled_comments(entries, ratio))
    return positions.rescaled_cue_sheet(body, ratio) if kind == CUESHEET else body


def _converted(source: Recording) -> list[Block]:
    from unhiss.files.tags.ogg import comments_for

    text, pictures = [], []
    for comment in comments_for(source):
        if comment[: len(comments.PICTURE)].upper() == comments.PICTURE:
            with suppress(ValueError):
                pictures.append((PICTURE, base64.b64decode(comment[len(comments.PICTURE) :])))
        else:
            text.append(comment)
    track = source.tracks[0]
    if track.speakers not in (0, IMPLIED[track.channels - 1]):
        text.append(comments.SPEAKERS + b"0x%04X" % track.speakers)
    blocks = [(COMMENTS, comments.pack(b"unhiss", text)), *pictures]
    return [block for block in blocks if len(block[1]) < 1 << 24]
