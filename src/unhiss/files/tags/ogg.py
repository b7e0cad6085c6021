"""Ogg pages, and the comment packet that they carry."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from unhiss.files.recording import Recording
from unhiss.files.tags import comments
from unhiss.files.tags.positions import rescaled_comments

LAST = 4  # the flag on a stream's last page
_OPUS_RATE = 28 + 12  # bytes into the first page (RFC 7845, section 5.1)
_SIGNATURES = (b"OpusTags", b"\x03vorbis")
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def read_page(file: BinaryIO) -> bytes | None:
    """The next page. If there is no whole one, None, and the position stays."""
    start = file.tell()
    page = file.read(27)
    if len(page) == 27 and page.startswith(b"OggS"):
        lengths = file.read(page[26])
        page += lengths + file.read(sum(lengths))
        if len(page) == 27 + page[26] + sum(lengths):
            return page
    file.seek(start)
    return None


def sealed(page: bytes) -> bytes:
    """`page` with its checksum. Ogg's CRC is zlib's with the bits mirrored and no inversion."""
    blank = page[:22] + bytes(4) + page[26:]
    crc = zlib.crc32(blank.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return page[:22] + crc.to_bytes(4).translate(_MIRRORED) + page[26:]


class Packets:
    """The packets of an Ogg file that may still be growing. Iterate again for the new ones."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._pieces: list[bytes] = []

    def __iter__(self) -> Iterator[bytes]:
        while page := read_page(self._file):
            position = 27 + page[26]
            for length in page[27:position]:
                self._pieces.append(page[position : position + length])
                position += length
                if length < 255:
                    packet, self._pieces = b"".join(self._pieces), []
                    yield packet


def comments_for(source: Recording) -> list[bytes]:
    """The tags, pictures and chapters of any recording as Vorbis comments."""
    if source.path and source.kind.name == "flac":
        from unhiss.files.tags.flac import read_comments

        return rescaled_comments(read_comments(source.path, pictures=True), source.ratio)
    if source.path and source.kind.demuxer == "ogg":
        with open(source.path, "rb") as file:
            for packet in islice(Packets(file), 1, 2):
                for signature in _SIGNATURES:
                    if packet.startswith(signature):
                        entries = comments.unpack(packet[len(signature) :])[1]
                        return rescaled_comments(entries, source.ratio)
    description = source.description
    pictures = [base64.b64encode(comments.picture_block(each)) for each in description.pictures]
    return comments.from_description(description) + [comments.PICTURE + data for data in pictures]


def placeholder(entries: list[bytes]) -> dict[str, str]:
    """A tag that makes the muxer reserve the room that `entries` need."""
    room = sum(4 + len(entry) for entry in entries)
    return {"X": " " * max(1, room - len("....X="))} if entries else {}


def fill_in(path: str, entries: list[bytes], opus_rate: bytes) -> None:
    """Write `entries` over the placeholder, so that every page keeps its place and size.

    `opus_rate`, if not empty, is the header's note of the rate that the audio was made from.
    """
    with open(path, "r+b") as file:
        old = next(islice(Packets(file), 1, 2))
        signature = next(each for each in _SIGNATURES if old.startswith(each))
        vendor = comments.unpack(old[len(signature) :])[0]
        framing = b"" if signature == b"OpusTags" else b"\1"
        new = (signature + comments.pack(vendor, entries) + framing).ljust(len(old), b"\0")
        assert len(new) == len(old)
        file.seek(0)
        first = read_page(file) or b""  # It holds only the codec's header.
        file.seek(0)
        file.write(sealed(first[:_OPUS_RATE] + opus_rate + first[_OPUS_RATE + len(opus_rate) :]))
        done = 0
        while done < len(new) and (page := read_page(file)):
            start = 27 + page[26]
            piece = new[done : done + len(page) - start]
            file.seek(-len(page), 1)
            file.write(sealed(page[:start] + piece + page[start + len(piece) :]))
            done += len(piece)
