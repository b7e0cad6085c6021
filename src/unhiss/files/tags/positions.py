"""Cues, loops and time code that are counted in frames, and so change with the sample rate."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

from unhiss.files.formats.chunks import Chunk, Chunks, Order, extended
from unhiss.files.recording import Track

_COUNTED_TAGS = re.compile(r"time_reference|loop_?(start|end|length)", re.IGNORECASE)
_IXML_WHOLE = rb"(<(?:(?:FILE|TIMESTAMP)_SAMPLE_RATE|SYNC_POINT_EVENT_DURATION)>)\s*(\d{1,20})"
# A count of 64 bits is stored as two elements, in either order.
_IXML_HALF = rb"(<\w*(?:SINCE_MIDNIGHT|TIME_REFERENCE|SYNC_POINT)_(HI|LO)\w*>)\s*(\d{1,20})"
# These count frames too, in layouts that are rare or unpublished.
_OTHERS = (b"cart", b"plst", b"r64m", b"regn", b"tlst")


def rescaled_tag(name: str, value: str, ratio: Fraction) -> str:
    """The value of a text tag at `ratio` times the rate."""
    is_count = _COUNTED_TAGS.fullmatch(name) and re.fullmatch(r"[0-9]{1,20}", value)
    return str(round(int(value) * ratio)) if is_count and ratio != 1 else value


def rescaled_comments(comments: list[bytes], ratio: Fraction) -> list[bytes]:
    """Vorbis comments at `ratio` times the rate."""
    parts = (comment.decode("latin-1").partition("=") for comment in comments)
    return [(a + b + rescaled_tag(a, c, ratio)).encode("latin-1") for a, b, c in parts]


def rescaled_cue_sheet(sheet: bytes, ratio: Fraction) -> bytes:
    """A FLAC cue sheet (RFC 9639, section 8.7) at `ratio` times the rate."""
    places, at = [128], 396  # the lead-in, and the first track
    while at + 36 <= len(sheet):
        end = at + 36 + 12 * sheet[at + 35]
        places += [at, *range(at + 36, end, 12)]
        at = end
    sheet = _scaled(sheet, places, 8, "big", ratio)
    return sheet[:136] + bytes(len(sheet[136:137])) + sheet[137:]  # It is no longer a CD's.


def rescaled_chunks(chunks: Chunks, track: Track, notes: list[str]) -> Chunks:
    """The chunks of a WAV or AIFF, for its resampled `track`."""

    def rescaled(some: list[Chunk]) -> list[Chunk]:
        for name in (name.decode() for name, _ in some if name in _OTHERS):
            notes.append(f"not kept: the chunk {name!r}, which counts frames at the old rate")
        kept = (chunk for chunk in some if chunk[0] not in _OTHERS)
        return [(name, _rescaled_chunk(name, body, chunks.byteorder, track)) for name, body in kept]

    return replace(chunks, before=rescaled(chunks.before), after=rescaled(chunks.after))


def _rescaled_chunk(name: bytes, body: bytes, order: Order, track: Track) -> bytes:
    ratio, places = track.ratio, list[int]()
    if name == b"COMM":
        return body[:8] + extended(track.rate) + body[18:]
    if name == b"iXML":
        return _rescaled_ixml(body, ratio)
    if name == b"bext":  # the time code, in frames since midnight
        return _scaled(body, [338], 8, order, ratio)
    if name == b"fmt ":  # frames and bytes a second
        places = [4, 8]
    elif name == b"cue ":  # each cue's place in the playing order, and in the sound
        places = [*range(8, len(body), 24), *range(24, len(body), 24)]
    elif name == b"smpl":  # nanoseconds a frame, and each loop's start and end
        body = _scaled(body, [8], 4, order, 1 / ratio)
        end = min(len(body), 36 + 24 * int.from_bytes(body[28:32], order))
        places = [*range(44, end, 24), *range(48, end, 24)]
    elif name == b"LIST" and body.startswith(b"adtl"):  # each region's length
        at = 4
        while at < len(body):
            places += [at + 12] if body.startswith(b"ltxt", at) else []
            at += 8 + (int.from_bytes(body[at + 4 : at + 8], order) + 1 & ~1)
    elif name == b"MARK":  # each marker's place; its name follows
        at = 2
        while at + 6 < len(body):
            places.append(at + 2)
            at += 6 + (body[at + 6] + 2 & ~1)
    return _scaled(body, places, 4, order, ratio)


def _rescaled_ixml(text: bytes, ratio: Fraction) -> bytes:
    """Its counts and the rates that they are stated in change together."""
    found = list(re.finditer(_IXML_HALF, text))
    for pair in reversed(list(zip(found[::2], found[1::2], strict=False))):
        if {half[2] for half in pair} == {b"HI", b"LO"}:
            count = round(sum(int(half[3]) << 32 * (half[2] == b"HI") for half in pair) * ratio)
            for half in reversed(pair):
                part = divmod(count, 1 << 32)[half[2] == b"LO"]
                text = b"%s%d%s" % (text[: half.start(3)], part, text[half.end(3) :])
    return re.sub(_IXML_WHOLE, lambda m: b"%s%d" % (m[1], round(int(m[2]) * ratio)), text)


def _scaled(data: bytes, places: Iterable[int], size: int, order: Order, ratio: Fraction) -> bytes:
    """`data` with the integers of `size` bytes at `places` multiplied by `ratio`."""
    changed = bytearray(data)
    for at in (at for at in places if at + size <= len(data)):
        count = round(int.from_bytes(data[at : at + size], order) * ratio)
        changed[at : at + size] = min(count, 256**size - 1).to_bytes(size, order)
    return bytes(changed)
