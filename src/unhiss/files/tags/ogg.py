"""Writing the comment packet of an Ogg file."""

from __future__ import annotations

from itertools import islice

from unhiss.files.formats.ogg import Packets, read_page, with_checksum
from unhiss.files.tags import comments

_OPUS_RATE = 28 + 12  # bytes into the first page (RFC 7845, section 5.1)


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
        signature = next(each for each in comments.OGG_SIGNATURES if old.startswith(each))
        vendor = comments.unpack(old[len(signature) :])[0]
        framing = b"" if signature == b"OpusTags" else b"\1"
        new = (signature + comments.pack(vendor, entries) + framing).ljust(len(old), b"\0")
        assert len(new) == len(old)
        file.seek(0)
        first = read_page(file) or b""  # It holds only the codec's header.
        file.seek(0)
        file.write(
            with_checksum(first[:_OPUS_RATE] + opus_rate + first[_OPUS_RATE + len(opus_rate) :])
        )
        done = 0
        while done < len(new) and (page := read_page(file)):
            start = 27 + page[26]
            piece = new[done : done + len(page) - start]
            file.seek(-len(page), 1)
            file.write(with_checksum(page[:start] + piece + page[start + len(piece) :]))
            done += len(piece)
