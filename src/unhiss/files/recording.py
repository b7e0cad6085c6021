"""What every reader returns, whatever library is behind it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from unhiss.errors import InputError
from unhiss.files.kinds import Kind

if TYPE_CHECKING:
    import numpy as np

    from unhiss.files.chunks import Chunks
    from unhiss.files.demuxer import Demuxer
    from unhiss.files.tags.common import Description

CUT_OFF = "the recording is cut off; all that it holds was read"
TOO_SHORT = "the header states too short a length; all the audio was read"
JOINED = "it holds a second recording after the first"
Write = Callable[[int, "np.ndarray"], None]  # takes a track's index and its next block


class NotAudioError(InputError):
    """The file is something else, or has no sound. A batch skips it."""


class RawFormat(NamedTuple):
    """The layout of PCM that has no header. `sample_format` is spelt as in FFmpeg."""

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


@dataclass
class Recording:
    """An open file or pipe. `rate`, `channels`, `frames` and `blocks` are its first track's."""

    path: str | None
    kind: Kind
    tracks: list[Track]
    notes: list[str]  # warnings, which reading may add to
    chunks: Chunks | None = None  # of a WAV, AIFF or raw source
    demuxer: Demuxer | None = None  # if FFmpeg decodes the tracks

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
        from unhiss.files.tags.common import describe

        return describe(self)


def block_frames(channels: int) -> int:
    """Frames in a block: enough to hide Python's overhead, few enough to stay in the cache."""
    return max(4096, 65536 // channels)


def damaged(reason: str) -> InputError:
    """The error for a file that is broken in some other way than by being cut off."""
    return InputError(f"the file is damaged: {reason}")
