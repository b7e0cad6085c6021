"""What every reader returns, whatever library is behind it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unhiss.errors import InputError
from unhiss.files.description import Description
from unhiss.files.formats.chunks import Chunks
from unhiss.files.formats.pcm import Pcm
from unhiss.files.kinds import Kind

Write = Callable[[int, np.ndarray], None]  # takes a track's index and its next block


class NotAudioError(InputError):
    """The file is something else, or has no sound. A batch skips it."""


class RawFormat(NamedTuple):
    """The layout of PCM that has no header.

    Parameters
    ----------
    rate
        The sample rate in Hz, from 8000 to 192000.
    channels
        The number of interleaved channels, from 1 to 64.
    sample_format
        As FFmpeg spells it: "u8", "s8", "mulaw", "alaw", or "s16", "s24", "s32", "f32" or "f64"
        followed by "le" or "be".

    Examples
    --------
    >>> import io
    >>> from unhiss.files import RawFormat, open_audio
    >>> with open_audio(io.BytesIO(bytes(640)), raw=RawFormat(16000, 2, "s16le")) as recording:
    ...     [block.shape for block in recording.blocks()]
    [(160, 2)]
    """

    rate: int
    channels: int = 1
    sample_format: str = "s16le"


@dataclass
class Track:
    """One audio track."""

    rate: int
    channels: int
    frames: int | None  # an estimate
    codec: str  # "pcm", "float", "ulaw", "alaw", or the library's name
    bits: int | None  # None for a lossy codec
    blocks: Callable[[], Iterator[np.ndarray]]
    speakers: int = 0  # the channel mask of WAV and FFmpeg; 0 if unstated
    stream: int | None = None  # FFmpeg's index, if it decodes the track
    ratio: Fraction = Fraction(1)  # for a writer: `rate` over the rate that the source has
    # From `starts[i]` seconds of audio on, time stamps are `shifts[i]` seconds ahead of the audio.
    # Both grow while the track is decoded.
    starts: list[Fraction] = field(default_factory=list)
    shifts: list[Fraction] = field(default_factory=list)

    def as_pcm(self, order: str) -> Pcm:
        """The format that keeps the depth of the track; 16 bits for a lossy one."""
        if self.codec in ("ulaw", "alaw"):
            return Pcm(self.codec, 1, 16)
        bits = self.bits or 16
        codec = "float" if self.codec == "float" else "pcm"
        return Pcm(codec, -(-bits // 8), bits, order, unsigned=bits <= 8 and order == "<")

    def depth_note(self, bits: int) -> str:
        """The warning for an encoder that lacks the track's depth."""
        was = f"{self.bits}-bit{' float' if self.codec == 'float' else ''}"
        return f"not kept: the depth; {was} samples are stored in {bits} bits"


@dataclass
class Recording:
    """An open file or pipe. `rate`, `channels`, `frames` and `blocks` are its first track's."""

    path: str | None
    kind: Kind
    tracks: list[Track]
    notes: list[str]  # warnings, which reading may add to
    chunks: Chunks | None = None  # of a WAV, AIFF or raw source
    describe: Callable[[Recording], Description] = lambda _: Description()  # finds `description`

    @property
    def rate(self) -> int:
        """The sample rate in Hz."""
        return self.tracks[0].rate

    @property
    def channels(self) -> int:
        """The number of channels."""
        return self.tracks[0].channels

    @property
    def frames(self) -> int | None:
        """The length that the file states, which can be an estimate, or None."""
        return self.tracks[0].frames

    @property
    def ratio(self) -> Fraction:
        """For a writer: `rate` over the rate that the source has."""
        return self.tracks[0].ratio

    def blocks(self) -> Iterator[np.ndarray]:
        """The audio as (frames, channels): float32, or float64 if deeper than float32 can hold."""
        return self.tracks[0].blocks()

    @property
    def tags(self) -> dict[str, str]:
        """The text tags, with lower-case names such as "title" and "artist"."""
        return self.description.tags

    @cached_property
    def description(self) -> Description:
        """Tags, pictures and chapters in a form that no format owns."""
        return self.describe(self)


def block_frames(channels: int) -> int:
    """Frames in a block: enough to hide Python's overhead, few enough to stay in the cache."""
    return max(4096, 65536 // channels)
