"""The tags that sit outside the audio stream: ID3v2 before it; APEv2, Lyrics3 and ID3v1 after."""

from __future__ import annotations

import os
import re
import struct

from unhiss.files.formats.pieces import splice
from unhiss.files.kinds import HEAD, id3_length, identify, skip_id3

_UNSYNCHRONISED, _EXTENDED_HEADER = 0x80, 0x40  # flags of an ID3v2 tag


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
    # iTunes states the old encoder's delay in a comment, which players must no longer obey.
    for encoding in ("latin-1", "utf-16-le"):
        leading = leading.replace("iTunSMPB".encode(encoding), "old_SMPB".encode(encoding))
    with open(path, "r+b") as file:
        splice(file, 0, skip_id3(file), leading)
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
    known = ("T", "APIC", "PIC", "COM", "USLT", "CHAP", "CTOC", "PRIV")
    return [name for name in dict.fromkeys(_frames(path)[0]) if not name.startswith(known)]


def covers_audio(path: str) -> bool:
    """Whether the ID3 tag's stated size takes in audio, after its frames and its padding."""
    return identify(_frames(path)[1].lstrip(b"\0")[:HEAD]) is not None


def _frames(path: str) -> tuple[list[str], bytes]:
    """The names of the frames in the leading tag, and what follows them inside it."""
    if len(tag := outer_tags(path)[0]) < 10:
        return [], b""
    version, flags, body = tag[3], tag[5], tag[10:]
    width, header = (3, 6) if version == 2 else (4, 10)  # of a name or a size, and of a header
    if version < 4 and flags & _UNSYNCHRONISED:  # Sizes do not count the zeros that were put in.
        body = body.replace(b"\xff\0", b"\xff")

    def size(at: int) -> int:
        digits = enumerate(reversed(body[at : at + width]))
        return sum(digit * (128 if version == 4 else 256) ** place for place, digit in digits)

    names, at = [], size(0) + 4 * (version == 3) if flags & _EXTENDED_HEADER else 0
    while re.fullmatch(rb"(?!ID3)[A-Z\d]{%d}" % width, name := body[at : at + width]):
        names.append(name.decode())
        at += header + size(at + width)
    return names, body[at:]


def _last_tag(tail: bytes) -> int:
    """The length of the tag that ends where `tail` ends, or 0."""
    if tail[-32:-24] == b"APETAGEX":
        size, _, flags = struct.unpack("<III", tail[-20:-8])
        return int(size + (32 if flags >> 31 else 0))
    if tail.endswith(b"LYRICS200") and tail[-15:-9].isdigit():
        return int(tail[-15:-9]) + 15
    return 128 if len(tail) == 128 and tail.startswith(b"TAG") else 0
