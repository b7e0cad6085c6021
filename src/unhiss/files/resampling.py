"""Writing a recording at another sample rate, with FFmpeg's libswresample."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from math import ceil
from numbers import Real
from typing import Any

import numpy as np

from unhiss.errors import InputError
from unhiss.files.recording import Recording, Track, Write
from unhiss.files.tags.positions import rescaled_chunks
from unhiss.settings import MAX_RATE, MIN_RATE

# Flat to 90% of the lower Nyquist frequency, and 100 dB down above it. The default filter lets
# aliases through at -11 dB.
_FILTER = {"filter_size": "128", "cutoff": "0.95", "kaiser_beta": "10"}
_PAD = 4096  # frames of silence; half the filter is at most 64 / 0.95 * 192 / 8 = 1617 long


def check_output_rate(rate: Any) -> int | None:
    """`rate` as an integer, if it is in range. None stands for the source's rate."""
    if rate is None:
        return None
    if not (isinstance(rate, Real) and MIN_RATE <= float(rate) <= MAX_RATE and rate % 1 == 0):
        raise InputError(
            f"the output rate must be a whole number from {MIN_RATE} to {MAX_RATE} Hz, not {rate!r}"
        )
    return round(float(rate))


def at_rate(source: Recording, rate: int, notes: list[str]) -> Recording:
    """What a writer must be told of `source` to write it at `rate`."""

    def changed(track: Track) -> Track:
        ratio = Fraction(rate, track.rate)
        frames = track.frames and ceil(track.frames * ratio)
        return replace(track, rate=rate, ratio=ratio, frames=frames)

    target = replace(source, tracks=[changed(track) for track in source.tracks])
    if source.chunks and source.rate != rate:
        target.chunks = rescaled_chunks(source.chunks, target.tracks[0], notes)
    return target


@contextmanager
def resampling(write: Write, tracks: list[Track]) -> Iterator[Write]:
    """Take blocks at the source's rates, and pass them on at the rates of `tracks`."""
    resamplers = {index: _Resampler(each) for index, each in enumerate(tracks) if each.ratio != 1}

    def write_resampled(index: int, block: np.ndarray | None) -> None:
        block = resamplers[index].process(block) if index in resamplers else block
        if block is not None and len(block):
            write(index, block)

    yield write_resampled
    for index in resamplers:
        write_resampled(index, None)


class _Resampler:
    """Has no lag, and turns n frames into ceil(n * ratio), as `scipy.signal.resample_poly` does."""

    def __init__(self, track: Track) -> None:
        import av  # slow to import

        self._av, self._track = av, track
        self._resampler = av.AudioResampler(rate=track.rate, options=_FILTER)
        self._taken = self._given = 0

    def process(self, block: np.ndarray | None) -> np.ndarray:
        """The frames that `block` completes; None ends the track."""
        channels, ratio = self._track.channels, self._track.ratio
        if block is None:
            block = np.zeros((_PAD, channels))
        else:
            self._taken += len(block)
        samples = np.ascontiguousarray(block, np.float64).reshape(1, -1)
        frame = self._av.AudioFrame.from_ndarray(samples, "dbl", f"{channels} channels")
        frame.sample_rate = int(self._track.rate / ratio)
        pieces = [each.to_ndarray()[0] for each in self._resampler.resample(frame)]
        done = np.concatenate([np.empty(0), *pieces]).reshape(-1, channels)
        done = done[: ceil(self._taken * ratio) - self._given]
        self._given += len(done)
        return done
