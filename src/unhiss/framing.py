"""Frame sizes and windows, and an array STFT on the frames that the engine uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unhiss.kernels.fft import fast_size
from unhiss.settings import FRAME_MS, check_format

PUBLISHED_HOP_S = 0.016


@dataclass(frozen=True)
class Framing:
    """How audio at one rate is cut into 32 ms frames.

    A short delay needs a short hop. The frames are then dealt in turn to `phases` copies of the
    estimators, so that each copy still sees one frame every 16 ms.
    """

    rate: int
    hop: int
    phases: int

    @cached_property
    def length(self) -> int:
        """Samples under the analysis window."""
        return 2 * self.hop * self.phases

    @cached_property
    def size(self) -> int:
        """The FFT length, at least `length`."""
        return fast_size(self.length)

    @cached_property
    def bins(self) -> int:
        return self.size // 2 + 1

    @property
    def delay(self) -> int:
        return 2 * self.hop - 1

    @property
    def period(self) -> float:
        """Seconds between the frames that one estimator sees."""
        return self.hop * self.phases / self.rate

    @cached_property
    def frequencies(self) -> NDArray[np.float64]:
        return np.arange(self.bins, dtype=np.float64) * (self.rate / self.size)

    def smoothing(self, published: float) -> float:
        """A smoothing constant that was published for a 16 ms hop, at this one."""
        return float(published ** (self.period / PUBLISHED_HOP_S))

    @cached_property
    def windows(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The analysis window, and the synthesis window for the last two hops of the frame.

        Their product is a Hann window of two hops. With one phase both are square-root Hann;
        with more, the analysis window rises slowly and falls within one hop. It has unit energy,
        so white noise of variance 1 has a PSD of 1.
        """
        rise = self.length - self.hop
        quarter_turns = np.r_[np.arange(rise) / rise, 1 + np.arange(self.hop) / self.hop]
        analysis = np.sin(np.pi / 2 * quarter_turns)
        analysis /= np.linalg.norm(analysis)
        hann = np.sin(np.pi / 2 * np.arange(2 * self.hop) / self.hop) ** 2
        return analysis, hann / np.maximum(analysis[-2 * self.hop :], 1e-30)


@lru_cache(maxsize=64)
def framing_for(rate: int, delay_ms: float = FRAME_MS) -> Framing:
    """The cheapest framing whose delay is at most `delay_ms`."""
    phases = int(np.ceil(FRAME_MS / delay_ms))
    return Framing(rate, int(rate * FRAME_MS / 2000 / phases), phases)


def stft(audio: ArrayLike, rate: int) -> NDArray[np.complex128]:
    """The (frames, bins) spectrum of mono audio. Frame l is centred on sample l × hop."""
    framing = framing_for(check_format(rate, 1)[0])
    samples = np.asarray(audio, np.float64)
    padded = np.pad(samples, (framing.hop, framing.delay))
    return _transform(padded, framing)


def istft(spectrum: ArrayLike, rate: int, length: int) -> NDArray[np.float64]:
    """The first `length` samples of the audio whose `stft` is `spectrum`."""
    framing = framing_for(check_format(rate, 1)[0])
    frames = np.fft.irfft(spectrum, framing.size)[:, : framing.length] * framing.windows[1]
    overlapped = frames[:-1, framing.hop :] + frames[1:, : framing.hop]
    return np.asarray(overlapped.ravel()[:length])


def periodograms(blocks: Iterable[Any], framing: Framing) -> Iterator[NDArray[np.float64]]:
    """|Y|² of every whole frame in (samples, channels) blocks, as (frames, channels, bins)."""
    rest = None
    for block in blocks:
        rest = block if rest is None else np.concatenate([rest, block])
        if len(rest) >= framing.length:
            spectrum = _transform(rest, framing)
            rest = rest[len(spectrum) * framing.hop :]
            yield spectrum.real**2 + spectrum.imag**2


def _transform(samples: Any, framing: Framing) -> NDArray[np.complex128]:
    frames = np.lib.stride_tricks.sliding_window_view(samples, framing.length, axis=0)
    return np.fft.rfft(frames[:: framing.hop] * framing.windows[0], framing.size)
