"""The chunks that WAV and AIFF files are made of."""

from __future__ import annotations

import struct
from dataclasses import dataclass, field
from typing import Literal

from unhiss.files.formats.pcm import Pcm

Order = Literal["big", "little"]
Chunk = tuple[bytes, bytes]
# Sizes, peaks, overviews and checksums of the old samples would be false for the new ones.
DERIVED = (b"ds64", b"PEAK", b"levl", b"ovwf", b"MD5 ")
FORMAT = (b"fmt ", b"fact", b"COMM", b"FVER", *DERIVED)  # what another codec replaces


@dataclass
class Chunks:
    """Everything in the file but its samples."""

    magic: bytes  # RIFF, RIFX, RF64, BW64 or FORM; empty for raw PCM
    form: bytes  # WAVE, AIFF or AIFC
    before: list[Chunk] = field(default_factory=list)
    after: list[Chunk] = field(default_factory=list)
    trailer: bytes = b""  # a tag that some programs append outside the chunks
    pcm: Pcm | None = None  # None if the samples are compressed

    @property
    def order(self) -> str:
        return ">" if self.magic in (b"RIFX", b"FORM") else "<"

    @property
    def byteorder(self) -> Order:
        return "big" if self.order == ">" else "little"

    def get(self, name: bytes) -> bytes:
        """The content of the first chunk of that name, or nothing."""
        return next((body for key, body in self.before + self.after if key == name), b"")

    def not_in(self, names: tuple[bytes, ...]) -> list[Chunk]:
        """The chunks on both sides of the sound, less those with these names."""
        return [chunk for chunk in self.before + self.after if chunk[0] not in names]

    def pack(self, chunks: list[Chunk]) -> bytes:
        """`chunks` as they are stored."""
        return b"".join(
            name + struct.pack(f"{self.order}I", len(body)) + body + b"\0" * (len(body) % 2)
            for name, body in chunks
        )


def extended(rate: int) -> bytes:
    """`rate` as the 80-bit float that AIFF stores."""
    shift = 64 - rate.bit_length()
    return struct.pack(">HQ", 16383 + 63 - shift, rate << shift)
