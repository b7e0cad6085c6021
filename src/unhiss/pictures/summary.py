"""An analysis of any length, averaged over channels and into a fixed number of cells."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unhiss.stage.frame import SILENCE

Analysed = Any  # an `unhiss.Analysis`, whose module imports this package to plot itself
COLUMNS, ROWS = 1200, 160
_KNEE_HZ = 700.0  # rows are even below this and widen above it, as on the mel scale
_PIECE = 64  # frames at a time
_SPAN_BINS, _OVERSHOOT = 16, 4.0  # steady noise falls this far short in one span of 10,000
POWERS = ("before", "after", "removed", "noise")


class Summary:
    """Call `add` with consecutive parts. When the columns run out, neighbours merge in pairs."""

    def __init__(self) -> None:
        self.frames = 0
        self._span = 1  # frames in a column
        self._columns: dict[str, NDArray[np.float64]] = {}  # sums, (COLUMNS,) or (COLUMNS, ROWS)
        self._spectra: dict[str, Any] = dict.fromkeys(POWERS, 0.0)  # sums over all frames
        self._last_time = 0.0

    def add(self, part: Analysed, since: float = 0.0) -> None:
        """Frames before `since` seconds are left out, and times count from there."""
        self.frequencies = part.frequencies
        for start in range(int(np.searchsorted(part.times, since)), len(part.times), _PIECE):
            piece = slice(start, start + _PIECE)
            values = _per_frame(part, piece)
            for name in POWERS:
                self._spectra[name] += values[name].sum(axis=0, dtype=float)
            self._pool(values)
            self._last_time = float(part.times[piece][-1]) - since

    def over_time(self, name: str) -> NDArray[np.float64]:
        """The mean of one of `_per_frame`'s values in each column, and row if it has any.

        `POWERS` are averaged as fourth roots, roughly as loudness. A plain mean over seconds would
        show only the speech, and so look the same before and after.
        """
        counts = np.diff(np.r_[0 : self.frames : self._span, self.frames])
        means = (self._columns[name][: len(counts)].T / counts).T
        return np.asarray(means**4 if name in POWERS else means)

    def spectrum(self, name: str) -> NDArray[np.float64]:
        """The mean of one of the `POWERS` in each bin."""
        return np.asarray(self._spectra[name] / self.frames)

    @property
    def extent(self) -> tuple[float, float]:
        """The seconds at which the first column starts and the last one ends."""
        hop = self._last_time / (self.frames - 1) if self.frames > 1 else 0.016
        return -hop / 2, (-(-self.frames // self._span) * self._span - 0.5) * hop

    def height(self, hertz: Any) -> Any:
        """Where a frequency lies among the rows, from 0 to 1."""
        return np.log1p(hertz / _KNEE_HZ) / np.log1p(self.frequencies[-1] / _KNEE_HZ)

    def rows(self, values: Any) -> Any:
        """Bins, on the last axis, averaged into rows. A narrow row takes the nearest bin."""
        starts, widths = self._row_bins
        return np.add.reduceat(values, starts, axis=-1) / widths

    @cached_property
    def _row_bins(self) -> tuple[Any, Any]:
        """The first bin of each row, and how many it has."""
        bins = np.arange(len(self.frequencies))
        edges = np.interp(np.arange(ROWS) / ROWS, self.height(self.frequencies), bins)
        starts = np.rint(edges).astype(int)
        return starts, np.maximum(np.diff(starts, append=len(bins)), 1).astype(np.float32)

    def _pool(self, values: dict[str, Any]) -> None:
        frames = self.frames + np.arange(len(values["before"]))
        self.frames += len(frames)
        while self.frames > COLUMNS * self._span:
            self._span *= 2
            for sums in self._columns.values():
                sums[: COLUMNS // 2] = sums[::2] + sums[1::2]
                sums[COLUMNS // 2 :] = 0
        columns, starts = np.unique(frames // self._span, return_index=True)
        for name, value in values.items():
            value = self.rows(value) if value.ndim == 2 else value
            value = np.sqrt(np.sqrt(value)) if name in POWERS else value
            sums = np.add.reduceat(value, starts, dtype=float)
            if name not in self._columns:
                self._columns[name] = np.zeros((COLUMNS, *sums.shape[1:]))
            self._columns[name][columns] += sums


def _per_frame(part: Analysed, piece: slice) -> dict[str, Any]:
    """What is summarised, as (frames, bins) or (frames,)."""
    arrays = part.power, part.noise_psd, part.speech_psd, part.gain, part.posterior_variance
    power, noise, speech, gain, variance = (
        np.moveaxis(np.atleast_3d(array[piece]), -1, 0)  # channels first
        for array in arrays
    )
    audible = power.max(axis=2, keepdims=True) > SILENCE  # the estimates rest in digital silence
    # The standard deviation of the ideal gain S / Y, with |Y|² taken as no less than the noise.
    doubt = np.sqrt(np.clip(variance / np.maximum(np.maximum(power, noise), SILENCE), 0, 1))
    power = power * audible
    noise = _without_overshoot(noise, power)
    per_channel = {
        "before": power,
        "after": power * gain**2,
        "removed": power * (1 - gain) ** 2,
        "noise": noise * audible,
        "gain": np.where(audible, gain, 1),
        "confidence": 1 - doubt,
    }
    values = {name: array.mean(axis=0) for name, array in per_channel.items()}
    # The noise to expect given Y, under the Wiener model. Unlike the noise PSD, it follows a sudden
    # noise, and an estimate that overshoots cannot make it much more than was there.
    share = noise / np.maximum(noise + speech, 1e-30)
    expected = (share**2 * power + share * speech) * audible
    levels = {"before level": values["before"].mean(axis=1), "noise level": expected.mean((0, 2))}
    return values | levels


def _without_overshoot(noise: Any, power: Any) -> Any:
    """The noise PSD, or the power itself where the PSD stands far above what there was to hear.

    Just after a bang an estimator may keep its noise PSD high, which only means "remove all".
    """
    starts = np.arange(0, power.shape[-1] - 1, _SPAN_BINS)
    excess = np.add.reduceat(noise - _OVERSHOOT * power, starts, axis=-1) > 0
    widths = np.diff(starts, append=power.shape[-1])
    return np.where(excess.repeat(widths, axis=-1), np.minimum(noise, power), noise)
