"""The tags that sit outside the audio stream: ID3v2 before it; APEv2, Lyrics3 and ID3v1 after."""

from __future__ import annotations

import os
import re
import struct

from unhiss.files.formats.pieces import splice
from unhiss.files.kinds import HEAD, id3_length, identify, skip_id3


def outer_tags(path: str) -> tuple[bytes, bytes]:
    """The tags at the start and at the end of a file."""
    with open(path, "rb") as file:
        end = file.seek(0, os.SEEK_END)
        start = min(skip_id3(file), end)
        while True:
            file.seek(max(start, end - 128))
            length = _last_tag(file.read(min(128, end - start)))
            if not 0 < length <= end - start:
                break
            end -= length
        file.seek(end)
        trailing = file.read()
        file.seek(0)
        return file.read(start), trailing


def carry_over(source: str, path: str) -> None:
    """Put the outer tags of `source` around the untagged file at `path`."""
    leading, trailing = outer_tags(source)
    with open(path, "r+b") as file:
        splice(file, 0, skip_id3(file), _without_gapless(leading))
        file.seek(0, os.SEEK_END)
        file.write(trailing)


def end_of_tags(data: bytes | bytearray) -> int:
    """Where the tags that `data` starts with end, which may be beyond it; 0 if it has none."""
    position = 0
    while True:
        head = bytes(data[position : position + 16])
        if head.startswith(b"TAG"):
            position += 128
        elif head.startswith(b"APETAGEX"):
            position += 32 + int.from_bytes(head[12:], "little")
        elif head.startswith(b"LYRICSBEGIN"):
            end = data.find(b"LYRICS200", position)
            position = 9 + (end if end > 0 else len(data))
        elif length := id3_length(head):
            position += length
        else:
            return position


def binary_frames(path: str) -> list[str]:
    """The ID3 frames that FFmpeg skips: all but text, pictures and chapters."""
    known = ("T", "APIC", "COMM", "USLT", "CHAP", "CTOC", "PRIV")
    return [name for name in dict.fromkeys(_frames(path)[0]) if not name.startswith(known)]


def covers_audio(path: str) -> bool:
    """Whether the ID3 tag's stated size takes in audio, after its frames and its padding."""
    return identify(_frames(path)[1].lstrip(b"\0")[:HEAD]) is not None


def _frames(path: str) -> tuple[list[str], bytes]:
    """The names of the frames in the leading tag, and what follows them inside it."""
    tag = outer_tags(path)[0]
    names, position = [], 10
    while tag[3:4] in (b"\3", b"\4") and re.fullmatch(rb"[A-Z\d]{4}", tag[position : position + 4]):
        names.append(tag[position : position + 4].decode())
        base = 128 if tag[3] == 4 else 256
        digits = reversed(tag[position + 4 : position + 8])
        position += 10 + sum(digit * base**place for place, digit in enumerate(digits))
    return names, tag[position:]


def _without_gapless(tag: bytes) -> bytes:
    """iTunes states the old encoder's delay in a comment, which players must no longer obey."""
    for encoding in ("latin-1", "utf-16-le"):
        tag = tag.replace("iTunSMPB".encode(encoding), "old_SMPB".encode(encoding))
    return tag


def _last_tag(tail: bytes) -> int:
    """The length of the tag that ends where `tail` ends, or 0."""
    if tail[-32:-24] == b"APETAGEX":
        size, _, flags = struct.unpack("<III", tail[-20:-8])
        return int(size + (32 if flags >> 31 else 0))
    if tail.endswith(b"LYRICS200") and tail[-15:-9].isdigit():
        return int(tail[-15:-9]) + 15
    return 128 if len(tail) == 128 and tail.startswith(b"TAG") else 0
