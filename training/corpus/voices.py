"""Turn a recording of a voice into a target: the network keeps whatever floor a target holds."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_opening, maximum_filter1d, uniform_filter1d
from scipy.signal import butter, sosfilt

import unhiss
from training.corpus.manifest import Source
from training.corpus.measures import BANDS, Spectrogram
from training.corpus.packs import Audio

_NARROW_DB = -52.0  # the share of 4.5 to 7 kHz under which speech is a telephone's
_PAUSE_RANGE_DB = 30.0  # a floor nearer to the voice than this is the voice itself
_MARGIN_SECONDS = 0.1


def fault(spectrogram: Spectrogram, source: Source) -> str | None:
    """Why the recording is no target, if it is none."""
    if source.kind == "speech" and spectrogram.share_db(4500, 7000) < _NARROW_DB:
        return "narrow"
    # Weak consonants lie at the top, so the floor must be low there too.
    least = source.min_range_db
    if spectrogram.range_db() < least or spectrogram.range_db(2000, 7000) < least - 10:
        return "noisy"
    return "reverberant" if spectrogram.fall_db() < source.min_fall_db else None


def cleaned(audio: Audio, spectrogram: Spectrogram) -> Audio:
    """`audio` without rumble or steady floor, with silent pauses and short silent ends."""
    rate, hop = spectrogram.framing.rate, spectrogram.framing.hop
    audio = sosfilt(_high_pass(rate), audio - audio.mean()).astype(np.float32)
    floor = np.zeros_like(spectrogram.floor)
    if spectrogram.range_db() >= _PAUSE_RANGE_DB:
        floor = spectrogram.floor
        # The quietest frames lie a little under the floor's mean.
        audio = unhiss.enhance(audio, rate, preset="classic", noise_psd=1.5 * floor)
    sounding = _sounding(spectrogram, floor)
    if not sounding.any():
        return audio[:0]
    gain = uniform_filter1d(_widened(sounding, 4, 9).astype(np.float32), 3, mode="nearest")
    gain[gain < 1e-3] = 0
    audio *= np.interp(np.arange(len(audio)) / hop, np.arange(len(gain)), gain)
    first, last = np.flatnonzero(gain)[[0, -1]]
    audio = audio[max(0, first - 1) * hop : (last + 1) * hop]
    ramp = np.linspace(0, 1, min(rate // 250, len(audio)))
    audio[: len(ramp)] *= ramp
    audio[-len(ramp) :] *= ramp[::-1]
    return np.pad(audio, int(_MARGIN_SECONDS * rate))


def _sounding(spectrogram: Spectrogram, floor: Audio) -> NDArray[np.bool_]:
    """The frames that rise over the floor in some band, near something as long as a vowel.

    The second condition drops the clicks and rustles before and after a sentence.
    """
    faintest = spectrogram.loud * 10**-5.5
    over = [
        uniform_filter1d(spectrogram.band(*band), 2)
        > max(4 * floor[spectrogram.bins(*band)].sum(), faintest)
        for band in BANDS
    ]
    vowels = binary_opening(spectrogram.energy > spectrogram.loud * 10**-2.7, np.ones(5))
    return np.asarray(np.any(over, axis=0) & _widened(vowels, 14, 18))


def _widened(frames: NDArray[np.bool_], before: int, after: int) -> NDArray[np.bool_]:
    size = before + after + 1
    return np.asarray(maximum_filter1d(frames, size, origin=after - size // 2, mode="constant"))


@cache
def _high_pass(rate: int) -> NDArray[np.float64]:
    return np.asarray(butter(4, 50, "highpass", fs=rate, output="sos"))
