"""Cues, loops and time code that are counted in frames, and so change with the sample rate."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Literal

Order = Literal["big", "little"]
_COUNTED_TAGS = re.compile(r"time_reference|loop_?(start|end|length)", re.IGNORECASE)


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
    sheet = scaled(sheet, places, 8, "big", ratio)
    return sheet[:136] + bytes(len(sheet[136:137])) + sheet[137:]  # It is no longer a CD's.


def scaled(data: bytes, places: Iterable[int], size: int, order: Order, ratio: Fraction) -> bytes:
    """`data` with the integers of `size` bytes at `places` multiplied by `ratio`."""
    changed = bytearray(data)
    for at in (at for at in places if at + size <= len(data)):
        count = round(int.from_bytes(data[at : at + size], order) * ratio)
        changed[at : at + size] = min(count, 256**size - 1).to_bytes(size, order)
    return bytes(changed)
