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

    def transform(self, samples: Any, rfft: Any = np.fft.rfft, every: int = 1) -> Any:
        """The spectra of `every` whole frame along the first axis, in the samples' precision.

        scipy's `rfft` is several times as fast on float32, but slow to import.
        """
        frames = np.lib.stride_tricks.sliding_window_view(samples, self.length, axis=0)
        window = self.windows[0].astype(np.result_type(samples, np.float32))
        return rfft(frames[:: every * self.hop] * window, self.size)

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
    """The spectrum of mono audio, on the engine's 32 ms frames.

    Parameters
    ----------
    audio : array, shape (samples,)
    rate : int
        In Hz.

    Returns
    -------
    complex array, shape (frames, bins)
        Frame l is centred on sample l × hop. White noise of variance 1 has a mean |Y|² of 1.

    Examples
    --------
    >>> import numpy as np
    >>> stft(np.zeros(16000), 16000).shape
    (64, 257)
    """
    framing = framing_for(check_format(rate, 1)[0])
    samples = np.asarray(audio, np.float64)
    padded = np.pad(samples, (framing.hop, framing.delay))
    return np.asarray(framing.transform(padded))


def istft(spectrum: ArrayLike, rate: int, length: int) -> NDArray[np.float64]:
    """The audio whose `stft` is `spectrum`.

    Parameters
    ----------
    spectrum : complex array, shape (frames, bins)
    rate : int
        In Hz.
    length : int
        The number of samples to return.

    Examples
    --------
    >>> import numpy as np
    >>> audio = np.arange(1000.0)
    >>> np.allclose(istft(stft(audio, 8000), 8000, 1000), audio)
    True
    """
    framing = framing_for(check_format(rate, 1)[0])
    frames = np.fft.irfft(spectrum, framing.size)[:, : framing.length] * framing.windows[1]
    overlapped = frames[:-1, framing.hop :] + frames[1:, : framing.hop]
    return np.asarray(overlapped.ravel()[:length])


def periodograms(blocks: Iterable[Any], framing: Framing) -> Iterator[NDArray[np.float64]]:
    """|Y|² of every whole frame in (samples, channels) blocks, as (frames, channels, bins)."""
    rest = None
    for block in blocks:
        rest = np.concatenate([block] if rest is None else [rest, block], dtype=np.float64)
        if len(rest) >= framing.length:
            spectrum = framing.transform(rest)
            rest = rest[len(spectrum) * framing.hop :]
            yield spectrum.real**2 + spectrum.imag**2
