"""The chunks that count in frames, and so change with the sample rate."""

from __future__ import annotations

import re
from dataclasses import replace
from fractions import Fraction

from unhiss.files.formats.chunks import Chunk, Chunks
from unhiss.files.recording import Track
from unhiss.files.tags.positions import Order, scaled
from unhiss.files.wave import format_chunk

_IXML_WHOLE = rb"(<(?:(?:FILE|TIMESTAMP)_SAMPLE_RATE|SYNC_POINT_EVENT_DURATION)>)\s*(\d{1,20})"
# A count of 64 bits is stored as two elements, in either order.
_IXML_HALF = rb"(<\w*(?:SINCE_MIDNIGHT|TIME_REFERENCE|SYNC_POINT)_(HI|LO)\w*>)\s*(\d{1,20})"
# These count frames too, in layouts that are rare or unpublished.
_OTHERS = (b"cart", b"plst", b"r64m", b"regn", b"tlst")


def rescaled_chunks(chunks: Chunks, track: Track, notes: list[str]) -> Chunks:
    """The chunks of a WAV or AIFF, for its resampled `track`."""
    order: Order = "big" if chunks.order == ">" else "little"

    def rescaled(some: list[Chunk]) -> list[Chunk]:
        for name in (name.decode() for name, _ in some if name in _OTHERS):
            notes.append(f"not kept: the chunk {name!r}, which counts frames at the old rate")
        kept = (chunk for chunk in some if chunk[0] not in _OTHERS)
        return [(name, _rescaled_chunk(name, body, order, track)) for name, body in kept]

    return replace(chunks, before=rescaled(chunks.before), after=rescaled(chunks.after))


def _rescaled_chunk(name: bytes, body: bytes, order: Order, track: Track) -> bytes:
    ratio, places = track.ratio, list[int]()
    if name == b"COMM":
        return body[:8] + format_chunk.extended(track.rate) + body[18:]
    if name == b"iXML":
        return _rescaled_ixml(body, ratio)
    if name == b"bext":  # the time code, in frames since midnight
        return scaled(body, [338], 8, order, ratio)
    if name == b"fmt ":  # frames and bytes a second
        places = [4, 8]
    elif name == b"cue ":  # each cue's place in the playing order, and in the sound
        places = [*range(8, len(body), 24), *range(24, len(body), 24)]
    elif name == b"smpl":  # nanoseconds a frame, and each loop's start and end
        body = scaled(body, [8], 4, order, 1 / ratio)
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
    return scaled(body, places, 4, order, ratio)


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
