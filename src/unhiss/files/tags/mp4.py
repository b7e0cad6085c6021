"""The parts of an MP4 or MOV that hold tags, cover art, a location, and a camera's time code."""

from __future__ import annotations

import os
import re
import struct
from typing import BinaryIO

from unhiss.files.damage import damaged
from unhiss.files.formats.boxes import box, boxes, children, find, rebuilt

_TAGS = (b"udta", b"meta")
_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
# iTunes states the old encoder's delay in a free-form tag, which holds only for the same delay.
_GAPLESS = re.compile(rb"----(?=....mean....com\.apple\.iTunes....name....iTunSMPB)", re.DOTALL)
_SPARE = 64  # bytes for the link to the time code, and for the header of the padding


class KeptBoxes:
    """What a new file takes over from the one at `path`, byte for byte."""

    def __init__(self, path: str, *, same_delay: bool) -> None:
        with open(path, "rb") as file:
            top = list(boxes(file))
            names = [each.name for each in top]
            if b"moov" not in names:
                raise damaged("it has no index ('moov')")
            index = top[names.index(b"moov")].read(file)
            extensions = [each.read(file) for each in top if each.name == b"uuid"]
            self._clock, self._first_frame = _read_time_code(file, index)
        tags = b"".join(box(name, content) for name, content in children(index) if name in _TAGS)
        self._tags = tags if same_delay else _GAPLESS.sub(b"free", tags)
        self._xmp = b"".join(box(b"uuid", data) for data in extensions if data.startswith(_XMP))
        self.is_streamable = b"mdat" in names[names.index(b"moov") :]
        # The time code's track states its length in this unit, so the new file must use it too.
        header = find(index, b"mvhd")
        self.timescale = int.from_bytes(header[_past_dates(header) :][:4]) if self._clock else None

    def placeholder(self) -> dict[str, str]:
        """A tag that makes the muxer reserve the room that `fill_in` needs."""
        return {"comment": " " * (len(self._tags) + len(self._clock) + _SPARE)}

    def fill_in(self, path: str) -> None:
        """Rewrite the new file's index at the same size, so that no offset in it changes."""
        with open(path, "r+b") as file:
            place = next(each for each in boxes(file) if each.name == b"moov")
            parts = [part for part in children(place.read(file)) if part[0] not in _TAGS]
            end = file.seek(0, os.SEEK_END)
            if self._clock:
                parts = _with_time_code(parts, self._clock, end + 8)
                file.write(box(b"mdat", self._first_frame))
            file.write(self._xmp)
            index = b"".join(box(*part) for part in parts) + self._tags
            file.seek(place.body)
            file.write(index + box(b"free", bytes(place.stop - place.body - len(index) - 8)))


def _read_time_code(file: BinaryIO, index: bytes) -> tuple[bytes, bytes]:
    """The time code's track and its one sample. PyAV cannot set the frame rate to mux them."""
    for name, track in children(index):
        if name == b"trak" and _handler(track) == b"tmcd":
            table = find(track, b"mdia", b"minf", b"stbl")
            offsets = find(table, b"stco") or find(table, b"co64")
            if int.from_bytes(find(table, b"stsz")[8:12]) == int.from_bytes(offsets[4:8]) == 1:
                file.seek(min(int.from_bytes(offsets[8:16]), file.seek(0, os.SEEK_END)))
                return track, file.read(4)
    return b"", b""


def _with_time_code(
    parts: list[tuple[bytes, bytes]], clock: bytes, offset: int
) -> list[tuple[bytes, bytes]]:
    """The index with the track `clock` added, whose sample is now at `offset`."""
    (_, header), *rest = parts
    number = header[-4:]  # the next free track number

    def moved(name: bytes, content: bytes) -> bytes:
        if name in (b"stco", b"co64"):
            return box(b"co64", struct.pack(">IIQ", 0, 1, offset))
        if name == b"tkhd":
            at = _past_dates(content)
            content = content[:at] + number + content[at + 4 :]
        return b"" if name == b"tref" else box(name, content)

    for position, (name, track) in enumerate(rest):
        if name == b"trak" and _handler(track) == b"vide":
            links = box(b"tref", find(track, b"tref") + box(b"tmcd", number))
            inner = [box(*child) for child in children(track) if child[0] != b"tref"]
            rest[position] = name, b"".join([inner[0], links, *inner[1:]])
            break
    header = header[:-4] + (int.from_bytes(number) + 1).to_bytes(4)
    return [(b"mvhd", header), *rest, (b"trak", rebuilt(clock, moved))]


def _handler(track: bytes) -> bytes:
    return find(track, b"mdia", b"hdlr")[8:12]


def _past_dates(header: bytes) -> int:
    """Where the field after a header's two dates is: they are twice as wide in version 1."""
    return 20 if header[:1] == b"\1" else 12
