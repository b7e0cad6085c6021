"""Bandwidth and mains hum, from half-second spectra, whose bins are 2 Hz apart."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BIN_HZ = 2
# Windows overlap at first, since a short recording has few. Later they thin out, to save time.
_STEP_RANGE_S, _STEP_OF_ELAPSED = (0.25, 2.0), 1 / 16

_BAND_BINS = 25  # 50 Hz
_RANGE_DB = 80.0  # under the strongest band
# A cliff lies above 2 kHz, and falls this far within 750 Hz or a fifth of its frequency.
_CLIFF_DB, _CLIFF_BANDS, _CLIFF_SHARE, _LOWEST_CLIFF_BAND = 25.0, 15, 0.2, 40

_MAINS_HZ = np.repeat([50, 60], 8)
_LINES = _MAINS_HZ * np.tile(np.arange(1, 9), 2) // _BIN_HZ  # the first eight harmonics of each
_BESIDE = _LINES[:, None] + [-4, -3, -2, 2, 3, 4]
_LINE_BINS = int(_BESIDE.max()) + 1
_LEAST_WINDOWS = 3
# A line must stand this far over its neighbours, and further by chance's share in few windows.
_LINE_DB, _CHANCE_DB, _MOST_DB = 3.0, 16.0, 18.0
_FAINTEST_DB = 65.0  # under the whole recording. Cleaning lowers a line and its neighbours alike


class Spectrum:
    """Takes blocks of (frames, channels)."""

    def __init__(self, rate: int, channels: int) -> None:
        self._rate, self._size = rate, round(rate / _BIN_HZ)
        self._held = np.zeros((0, channels), np.float32)  # from where the next window starts
        self._start, self._seen, self._windows = 0, 0, 0
        self._bands: Any = 0.0
        self._seconds = 0.0  # that the windows in `_bands` stand for
        # Sums of the weight times the prominence, the level, 1 and itself.
        self._lines = np.zeros((4, len(_LINES)))

    def add(self, block: NDArray[Any]) -> None:
        wanted = block[max(self._start - self._seen, 0) :]
        self._seen += len(block)
        self._held = np.concatenate([self._held, wanted], dtype=np.float32)
        windows, spans = [], []
        while len(self._held) >= self._size:
            least, most = _STEP_RANGE_S
            windows.append(self._held[: self._size].T)
            spans.append(min(max(self._start / self._rate * _STEP_OF_ELAPSED, least), most))
            step = int(spans[-1] * self._rate)
            self._start, self._held = self._start + step, self._held[step:]
        if windows:
            self._take(np.array(windows), np.array(spans))

    def bandwidth_hz(self) -> int | None:
        """Where the mean spectrum first falls off a cliff for good, or else fades out."""
        if not self._windows:
            self._take(np.array([self._held.T]), np.ones(1))
        if not np.any(self._bands):
            return None
        levels = 10 * np.log10(self._bands + 1e-60)
        # The least of five neighbours, so that a whistle is no edge.
        broad = np.minimum.reduce([levels[i : len(levels) - 4 + i] for i in range(5)])
        beyond = np.maximum.accumulate(broad[::-1])[::-1]
        tops = np.arange(len(broad))
        feet = tops + np.maximum(_CLIFF_BANDS, _CLIFF_SHARE * tops).astype(int)
        fall = broad - beyond[np.minimum(feet, len(broad) - 1)]
        cliffs = np.flatnonzero(fall[_LOWEST_CLIFF_BAND:] >= _CLIFF_DB) + _LOWEST_CLIFF_BAND
        least = levels[1:].max() - _RANGE_DB
        if len(cliffs):
            least = max(least, broad[cliffs[0]] - _CLIFF_DB / 2)
            levels = levels[: feet[cliffs[0]] + 4]
        bands = int(np.flatnonzero(levels >= least)[-1]) + 1
        return self._rate // 2 if bands == len(self._bands) else bands * _BAND_BINS * _BIN_HZ

    def hum_hz(self) -> int | None:
        """The mains frequency whose harmonics stand out, 0 for neither, or None if too short."""
        if self._windows < _LEAST_WINDOWS:
            return None
        if not self._seconds:
            return 0
        prominence, level, _, weight = self._lines / self._lines[2]
        excess = prominence - _LINE_DB - _CHANCE_DB * np.sqrt(weight / self._lines[2])
        excess *= level > 10 * np.log10(self._bands.sum() / self._seconds) - _FAINTEST_DB
        of_50, of_60 = np.maximum(excess, 0).reshape(2, -1).sum(axis=1)
        return 0 if of_50 == of_60 == 0 else 50 if of_50 >= of_60 else 60

    def _take(self, windows: NDArray[np.float32], seconds: NDArray[np.float64]) -> None:
        """Use up (windows, channels, samples), which stand for these many seconds each."""
        self._windows += len(windows)
        windows -= windows.mean(axis=2, keepdims=True)
        windows *= _hann(windows.shape[2])
        # Two for each bin. Without a norm, numpy would transform in float64.
        squares = np.fft.rfft(windows, self._size, norm="ortho").view(np.float32)
        squares = np.square(squares, out=squares)
        count = squares.shape[2] // (2 * _BAND_BINS)
        whole = squares[..., : count * 2 * _BAND_BINS].reshape(*squares.shape[:2], count, -1)
        bands = np.einsum("wcbk->wb", whole)
        has_sound = bands.any(axis=1)
        self._bands = self._bands + seconds @ bands
        self._seconds += seconds @ has_sound
        low = squares[has_sound, :, : 2 * _LINE_BINS].sum(axis=1, dtype=float)
        power = low[:, ::2] + low[:, 1::2] + 1e-60
        beside, level = power[:, _BESIDE].mean(axis=2), 10 * np.log10(power[:, _LINES])
        prominence = np.clip(level - 10 * np.log10(beside), -_MOST_DB, _MOST_DB)
        weight = beside**-0.25  # hum shows best in the pauses
        self._lines += np.sum([weight * prominence, weight * level, weight, weight**2], axis=1)


@lru_cache(maxsize=8)
def _hann(size: int) -> NDArray[np.float32]:
    return np.hanning(size).astype(np.float32)
