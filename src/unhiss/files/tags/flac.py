"""FLAC's tags: comments, pictures, cue sheets and applications' own data."""

from __future__ import annotations

import base64
from contextlib import suppress
from fractions import Fraction

from unhiss.files.formats import flac
from unhiss.files.formats.pieces import splice
from unhiss.files.recording import Recording
from unhiss.files.tags import comments, id3, positions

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
    original = source.path if source.kind.tags == "flac" else None
    if original:
        blocks = [each for each in flac.blocks_of(original)[1:] if each[0] != flac.SEEKTABLE]
        if source.ratio != 1:
            blocks = [(kind, _rescaled(kind, body, source.ratio)) for kind, body in blocks]
    else:
        blocks = _converted(source)
    with open(path, "r+b") as file:
        blocks.insert(0, flac.read_blocks(file)[0])
        stored = b"".join(
            bytes([kind | (0x80 if index == len(blocks) else 0)]) + len(body).to_bytes(3) + body
            for index, (kind, body) in enumerate(blocks, 1)
        )
        splice(file, 4, file.tell(), stored)
    if original:
        id3.carry_over(original, path)


def _rescaled(kind: int, body: bytes, ratio: Fraction) -> bytes:
    if kind == flac.COMMENTS:
        vendor, entries = comments.unpack(body)
        return comments.pack(vendor, positions.rescaled_comments(entries, ratio))
    return positions.rescaled_cue_sheet(body, ratio) if kind == flac.CUESHEET else body


def _converted(source: Recording) -> list[flac.Block]:
    text, pictures = [], []
    for comment in comments.of_recording(source):
        if comment[: len(comments.PICTURE)].upper() == comments.PICTURE:
            with suppress(ValueError):
                pictures.append((flac.PICTURE, base64.b64decode(comment[len(comments.PICTURE) :])))
        else:
            text.append(comment)
    track = source.tracks[0]
    if track.speakers not in (0, IMPLIED[track.channels - 1]):
        text.append(comments.SPEAKERS + b"0x%04X" % track.speakers)
    blocks = [(flac.COMMENTS, comments.pack(b"unhiss", text)), *pictures]
    return [block for block in blocks if len(block[1]) < 1 << 24]
