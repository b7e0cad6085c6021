"""Cheap measures of a recording: its floor, its bandwidth and how dry it is."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.fft import rfft
from scipy.ndimage import uniform_filter1d

from training.corpus.packs import Audio
from unhiss.framing import Framing, framing_for

BANDS = ((100, 500), (500, 1500), (1500, 4000), (4000, 8000))

_FLOOR_FRAMES = 7  # 0.11 s, which fits between the phrases of a tightly cut sentence
_FLOOR_SHARE = 0.04
_FALL_FRAMES = 4
_SILENT = 1e-12


def decibels(power: NDArray[np.floating] | float) -> NDArray[np.float64]:
    return np.asarray(10 * np.log10(np.asarray(power, np.float64) + 1e-20))


@dataclass(frozen=True)
class Spectrogram:
    """Power in unhiss's own frames, so that `floor` can be given to it as a noise PSD."""

    power: Audio
    framing: Framing

    @classmethod
    def of(cls, audio: Audio, rate: int) -> Spectrogram:
        framing = framing_for(rate)
        padded = np.pad(audio, (framing.hop, framing.delay))
        spectrum = framing.transform(padded, rfft)
        return cls(spectrum.real**2 + spectrum.imag**2, framing)

    def bins(self, low: float, high: float) -> slice:
        return slice(*np.searchsorted(self.framing.frequencies, [low, high]))

    def band(self, low: float, high: float) -> Audio:
        """The power of each frame from `low` to `high` Hz."""
        return np.asarray(self.power[:, self.bins(low, high)].sum(axis=1))

    @cached_property
    def energy(self) -> Audio:
        return self.band(100, 8000)

    @cached_property
    def loud(self) -> float:
        """The power of the loud frames."""
        return float(np.percentile(self.energy, 95))

    @cached_property
    def floor(self) -> Audio:
        """The mean spectrum of the quietest stretches, digital silence aside."""
        sounding = np.flatnonzero(self.energy > max(_SILENT, self.loud * 1e-9))
        if len(sounding) < _FLOOR_FRAMES:
            return np.asarray(self.power.mean(axis=0))
        # Ranked by every band alike, or a weak fricative would pass for a pause.
        powers = np.array([self.band(*band)[sounding] for band in BANDS], np.float64)
        smooth = decibels(np.abs(uniform_filter1d(powers, _FLOOR_FRAMES))).sum(axis=0)
        count = max(_FLOOR_FRAMES // 2, int(_FLOOR_SHARE * len(sounding)))
        return np.asarray(self.power[sounding[np.argsort(smooth)[:count]]].mean(axis=0))

    def range_db(self, low: float = 100, high: float = 8000) -> float:
        """How far the floor lies under the loud frames."""
        loud = float(np.percentile(self.band(low, high), 95))
        return float(decibels(loud) - decibels(self.floor[self.bins(low, high)].sum()))

    def share_db(self, low: float, high: float) -> float:
        """The band's share of the power."""
        return float(decibels(self.band(low, high).sum()) - decibels(self.energy.sum()))

    def fall_db(self) -> float:
        """How far the level falls in 64 ms where it falls fastest. A room slows it."""
        level = decibels(self.band(400, 4000) + self.loud * 1e-6)
        return float(np.percentile(level[:-_FALL_FRAMES] - level[_FALL_FRAMES:], 97))


def clipped_share(audio: Audio) -> float:
    return float(np.count_nonzero(np.abs(audio) > 0.97) / len(audio))


def is_full_band(audio: Audio, rate: int, *, voice: bool) -> bool:
    """Whether the content reaches 14 kHz. A voice must also stand out from its floor there."""
    size = 512
    if rate < 30000 or len(audio) < size:
        return False
    frames = audio[: len(audio) // size * size].reshape(-1, size)
    power = np.abs(rfft(frames * np.hanning(size).astype(np.float32))) ** 2
    whole, middle, top = (
        power[:, round(low * size / rate) : round(high * size / rate)].sum(axis=1)
        for low, high in ((100, 14500), (9000, 10000), (13500, 14500))
    )
    if top.sum() <= max(whole.sum() * 10**-6.5, middle.sum() * 10**-2.5):
        return False
    quiet, loud = np.percentile(top, [10, 97])
    return not voice or bool(loud > 16 * quiet)
