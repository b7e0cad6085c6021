"""FLAC's tags: comments, pictures, cue sheets and applications' own data."""

from __future__ import annotations

import base64
from contextlib import suppress
from fractions import Fraction

from unhiss.files.formats.flac import COMMENTS, CUESHEET, PICTURE, SEEKTABLE, Block, read_blocks
from unhiss.files.formats.pieces import splice
from unhiss.files.recording import Recording
from unhiss.files.tags import comments, positions
from unhiss.files.tags.id3 import outer_tags

# The speakers that FLAC implies for 1 to 8 channels.
IMPLIED = (0x4, 0x3, 0x7, 0x33, 0x607, 0x60F, 0x70F, 0x63F)


def speakers(path: str, channels: int) -> int:
    """The channel mask: the one that a comment states, or else the implied one."""
    for comment in comments.of_flac(path, pictures=False) if channels > 2 else ():
        if comment.upper().startswith(comments.SPEAKERS):
            with suppress(ValueError):
                return int(comment[len(comments.SPEAKERS) :], 16)
    return IMPLIED[channels - 1]


def carry_over(source: Recording, path: str) -> None:
    """Give the new FLAC file at `path` the metadata of `source`."""
    leading = trailing = b""
    if source.kind.tags == "flac" and source.path:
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
    text, pictures = [], []
    for comment in comments.of_recording(source):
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
