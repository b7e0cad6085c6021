"""Telling a cut-off file from a damaged one, where FFmpeg would pass over both in silence."""

from __future__ import annotations

import math
import os
import re
import struct
from typing import BinaryIO

from unhiss.errors import InputError
from unhiss.files.damage import ENDS_EARLY, JOINED, damaged
from unhiss.files.formats import ogg
from unhiss.files.formats.boxes import boxes
from unhiss.files.formats.pieces import only_zeros_from
from unhiss.files.kinds import Kind, skip_id3

_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
W64_DATA = bytes.fromhex("64617461f3acd3118cd100c04f8edb8a")
_AFTER_SOUND = re.compile(
    rb"ID3|TAG|APET"
    rb"|[\w ]{4}\0{4}"  # a chunk of CAF
    rb"|list|.{11}\xc0\x4f\x8e\xdb\x8a"  # or of Wave64
    rb"|\x90\x08\0\x33|\xd3\x29\xe2\xd6|\xf8\x03\xb1\xfe|\xd0\x3f\xb7\x3c",  # ASF's four indexes
    re.DOTALL,
)
_STRAY = 1024  # bytes after the sound that pass for junk
_FLV_TAGS = (8, 9, 18)  # audio, video and metadata
_SEGMENT, _CLUSTER = 0x18538067, 0x1F43B675
# What a Segment or a Cluster can hold, by RFC 9559.
_ELEMENTS = {
    *(0x1A45DFA3, _SEGMENT, _CLUSTER, 0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B, 0x1941A469),
    *(0x1043A770, 0x1254C367, 0xE7, 0x5854, 0xA7, 0xAB, 0xEC, 0xBF, 0xA3, 0xA0, 0xAF),
}


def is_cut_off(path: str, kind: Kind) -> bool:
    """Whether the file stops before its end. Raises if its structure is broken before that."""
    check = _CHECKS.get(kind.family, _stated_size)
    with open(path, "rb") as file:
        return check(file, os.path.getsize(path))


def _mp4(file: BinaryIO, size: int) -> bool:
    top = list(boxes(file))
    if not any(box.name in (b"moov", b"meta") and box.stop <= size for box in top):
        raise InputError(
            "the recording is cut off, and has lost the index ('moov') that an MP4 is read by"
        )
    names = [box.name for box in top]
    if names.count(b"ftyp") > 1 and b"moof" not in names:  # Fragments are read in any case.
        raise damaged(JOINED)
    return top[-1].stop > size and top[-1].name in (b"mdat", b"moof")


def _ogg(file: BinaryIO, size: int) -> bool:
    expected: dict[bytes, int] = {}  # the next page's number, for each stream still open
    position = 0
    while page := ogg.read_page(file):
        serial, number = page[14:18], int.from_bytes(page[18:22], "little")
        if ogg.with_checksum(page) != page or expected.get(serial, number) != number:
            raise damaged(f"the Ogg page at byte {position} is corrupt or out of order")
        expected[serial] = number + 1
        if page[5] & ogg.LAST:
            del expected[serial]
        position += len(page)
    file.seek(position + 1)
    if b"OggS\0" in file.read(1 << 20):
        raise damaged(f"the Ogg page at byte {position} is corrupt")
    return bool(expected)


def _matroska(file: BinaryIO, size: int) -> bool:
    position, end = 0, None
    while position < size and position != end:
        file.seek(position)
        head = file.read(12)
        name_width = 9 - head[0].bit_length()
        width = name_width + 9 - head[name_width : name_width + 1].ljust(1, b"\1")[0].bit_length()
        if position + width > size:
            return True
        name = int.from_bytes(head[:name_width])
        if name not in _ELEMENTS or width > name_width + 8:
            return _breaks_off(file, position)
        unknown = (1 << 7 * (width - name_width)) - 1
        length = int.from_bytes(head[name_width:width]) & unknown
        position += width
        if name == _SEGMENT and length not in (0, unknown):
            end = position + length
        if name not in (_SEGMENT, _CLUSTER):
            position += length
    return max(position, end or 0) > size


def _avi(file: BinaryIO, size: int) -> bool:
    position = end = stated = 0
    while position + 8 <= size:
        file.seek(position)
        name, length = struct.unpack("<4si", file.read(8))
        if name == b"RIFF":  # A writer that could not go back leaves its length at 0 or -1.
            stated = position + 8 + length
            end = stated if length > 0 else size
        elif position >= end:
            break
        # Junk can look like a name, but no chunk runs past the end of a file that is whole.
        elif length < -1 or position + length > size == stated or not re.match(rb"[ -~]{4}", name):
            return _breaks_off(file, position)
        position += 12 if name in (b"RIFF", b"LIST") else 8 + max(length, 0) + length % 2
    return max(position - 1, end) > size


def _flv(file: BinaryIO, size: int) -> bool:
    position = 0
    while position + 11 <= size:
        file.seek(position)
        head = file.read(11)
        if head.startswith(b"FLV"):
            if position:  # FFmpeg would take the header for a packet of 5 MB, and skip that.
                raise damaged(JOINED)
            position += int.from_bytes(head[5:9]) + 4
        elif head[0] & 0x1F in _FLV_TAGS and head[8:] == bytes(3):
            position += 11 + int.from_bytes(head[1:4]) + 4
        else:
            return _breaks_off(file, position)
    return position != size


def _breaks_off(file: BinaryIO, position: int) -> bool:
    """Zeros up to the end are room that a recorder never filled. Anything else is damage."""
    if not only_zeros_from(file, position):
        raise damaged(f"its structure breaks off at byte {position}")
    return True


def _mp3(file: BinaryIO, size: int) -> bool:
    """Only a Xing header says how long an MP3 should be. Some encoders count the tags in."""
    start = skip_id3(file)
    found = re.search(rb"(?:Xing|Info)\0\0\0[\3\7\13\17]....(....)", file.read(64), re.DOTALL)
    stated = int.from_bytes(found[1]) if found else 0
    return size - start < stated and stated not in (size, size - 128, size - start + 128)


def _stated_size(file: BinaryIO, size: int) -> bool:
    """Wave64, AU, CAF, ASF and SPHERE say near their start how long they are."""
    head, stated, end = file.read(1 << 13), 0, 0  # `end` is where FFmpeg stops reading sound.
    if head.startswith(b"riff"):
        if (at := head.find(W64_DATA)) > 0:
            end = at + (int.from_bytes(head[at + 16 : at + 24], "little") + 7 & ~7)
        stated = int.from_bytes(head[16:24], "little", signed=True) - 8  # It may count padding in.
    elif head.startswith(b".snd"):
        stated = int.from_bytes(head[4:8]) + int.from_bytes(head[8:12], signed=True)
    elif head.startswith(b"caff") and (at := head.find(b"data\0\0\0")) > 0:
        stated = at + 12 + int.from_bytes(head[at + 4 : at + 12])
        end = stated if stated > at + 16 else 0
    elif head.startswith(b"NIST") and b"shorten" not in head[:1024]:
        fields = re.findall(
            rb"(?:sample_count|sample_n_bytes|channel_count) -\w+ (\d+)", head[:1024]
        )
        start = int(head[8:15]) if head[8:15].strip().isdigit() else 1024
        if start > size:
            raise damaged(ENDS_EARLY)
        stated = start + math.prod(map(int, fields))
    elif (at := head.find(_ASF_PROPERTIES)) > 0:
        stated = int.from_bytes(head[at + 40 : at + 48], "little")
        file.seek(start := min(int.from_bytes(head[16:24], "little"), size))
        length = int.from_bytes(file.read(24)[16:], "little")
        is_live = int.from_bytes(head[at + 88 : at + 89]) & 1  # Its lengths are then void.
        end = 0 if is_live or length < 100 else start + length
    if end and end + _STRAY < size:
        _check_after_sound(file, end, head[:4])
    return size < stated


def _check_after_sound(file: BinaryIO, end: int, magic: bytes) -> None:
    """Only a chunk, an index, a tag or zeros may follow. FFmpeg would leave more sound unread."""
    for position in (end, end + 1):  # There may be a pad byte.
        file.seek(position)
        name = file.read(16)
        if name.startswith(magic):
            raise damaged(JOINED)
        if _AFTER_SOUND.match(name):
            return
    if not only_zeros_from(file, end):
        raise damaged(f"its header says that the audio ends at byte {end}, but more follows")


def _wavpack(file: BinaryIO, size: int) -> bool:
    position = skip_id3(file)
    while (head := file.read(8)).startswith(b"wvpk"):
        position = file.seek(position + 8 + int.from_bytes(head[4:], "little"))
    return position > size


_CHECKS = {
    "mov": _mp4,
    "ogg": _ogg,
    "matroska": _matroska,
    "avi": _avi,
    "flv": _flv,
    "mp3": _mp3,
    "wv": _wavpack,
}
