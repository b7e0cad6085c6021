"""Vorbis comments, the tags of FLAC and Ogg: a vendor string and a list of NAME=value."""

from __future__ import annotations

import base64
import io
import struct
from collections.abc import Iterable
from itertools import islice

from unhiss.files.damage import damaged
from unhiss.files.description import Description, Picture
from unhiss.files.formats import flac, ogg
from unhiss.files.recording import Recording
from unhiss.files.tags.positions import rescaled_comments

PICTURE = b"METADATA_BLOCK_PICTURE="
SPEAKERS = b"WAVEFORMATEXTENSIBLE_CHANNEL_MASK="
OGG_SIGNATURES = (b"OpusTags", b"\x03vorbis")  # what an Ogg packet of comments starts with
# FFmpeg's names, where the convention has another.
_NAMES = {"album_artist": "albumartist", "track": "tracknumber", "disc": "discnumber"}


def unpack(data: bytes) -> tuple[bytes, list[bytes]]:
    """The vendor and the comments."""
    file = io.BytesIO(data)

    def take(length: int) -> bytes:
        if len(found := file.read(length)) < length:
            raise damaged("its tags run past the end of their block")
        return found

    def number() -> int:
        return int.from_bytes(take(4), "little")

    vendor = take(number())
    return vendor, [take(number()) for _ in range(number())]


def pack(vendor: bytes, comments: list[bytes]) -> bytes:
    """The inverse of `unpack`."""
    count = struct.pack("<I", len(comments))
    return _counted([vendor], "<") + count + _counted(comments, "<")


def of_recording(source: Recording) -> list[bytes]:
    """The tags, pictures and chapters of any recording as comments."""
    if source.path and source.kind.tags == "flac":
        return rescaled_comments(of_flac(source.path, pictures=True), source.ratio)
    if source.path and source.kind.is_ogg:
        with open(source.path, "rb") as file:
            packet = next(islice(ogg.Packets(file), 1, 2), b"")
        for signature in filter(packet.startswith, OGG_SIGNATURES):
            return rescaled_comments(unpack(packet[len(signature) :])[1], source.ratio)
    description = source.description
    pictures = [PICTURE + base64.b64encode(_picture_block(each)) for each in description.pictures]
    return _from_description(description) + pictures


def of_flac(path: str, *, pictures: bool) -> list[bytes]:
    """The comments of a FLAC file, with the pictures in Ogg's form if asked for."""
    found = []
    for kind, body in flac.blocks_of(path):
        if kind == flac.COMMENTS:
            found += unpack(body)[1]
        elif kind == flac.PICTURE and pictures:
            found.append(PICTURE + base64.b64encode(body))
    return found


def _from_description(description: Description) -> list[bytes]:
    """The tags and chapters of another format, as comments."""
    pairs = [
        (_NAMES.get(name, name).upper(), value)
        for name, value in description.tags.items()
        if name.isascii() and name.isprintable() and "=" not in name
    ]
    for number, chapter in enumerate(description.chapters):
        seconds, milliseconds = divmod(round(chapter["start"] * chapter["time_base"] * 1000), 1000)
        clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{milliseconds:03}"
        pairs.append((f"CHAPTER{number:03}", clock))
        if title := chapter["metadata"].get("title"):
            pairs.append((f"CHAPTER{number:03}NAME", title))
    return [f"{name}={value}".encode(errors="surrogateescape") for name, value in pairs]


def _picture_block(picture: Picture) -> bytes:
    """A picture as FLAC stores it. Ogg holds the same bytes in Base64."""
    title = picture.metadata.get("title", "").encode(errors="surrogateescape")
    size = struct.pack(">IIII", picture.width, picture.height, 0, 0)
    head = struct.pack(">I", picture.role) + _counted([picture.mime.encode(), title], ">")
    return head + size + _counted([picture.data], ">")


def _counted(items: Iterable[bytes], order: str) -> bytes:
    return b"".join(struct.pack(f"{order}I", len(item)) + item for item in items)
