"""What is drawn, and on which scales. The page and the figure both draw from here."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unhiss.pictures.summary import Summary

RANGE_DB = 70
SNR_RANGE_DB = (-10, 40)
_TICKS_HZ = (0, 1000, 2000, 4000, 8000, 16000, 32000, 64000)


@dataclass(frozen=True)
class Scale:
    """Colours for values from `low` to `high`. They lighten steadily, so grey prints work too."""

    low: float
    high: float
    unit: str
    colours: tuple[str, ...]


@dataclass(frozen=True)
class Panel:
    """A picture of (columns, rows) values."""

    name: str
    title: str
    values: NDArray[np.float64]
    scale: Scale


def decibels(power: Any) -> Any:
    return 10 * np.log10(np.maximum(power, 1e-30))


def snr_db(mixture: Any, noise: Any) -> Any:
    """The power that the mixture has beyond the noise, against that noise."""
    return decibels((mixture - noise) / np.maximum(noise, 1e-30))


def snr_curve(summary: Summary) -> Any:
    snr = snr_db(summary.over_time("before level"), summary.over_time("noise level"))
    return np.clip(snr, *SNR_RANGE_DB)


def panels(summary: Summary) -> list[Panel]:
    """Four spectrograms on one scale, the gain, and the confidence."""
    before = decibels(summary.over_time("before"))
    heard = before[before > decibels(0)]
    top = 5 * np.ceil(np.percentile(heard, 99.9) / 5) + 0.0 if heard.size else 0.0
    embers = ("#05040f", "#2b1560", "#86276f", "#dc4f3f", "#f9a72b", "#fdf6c3")
    level = Scale(top - RANGE_DB, top, "dB", embers)
    titles = {"before": "Before", "after": "After", "removed": "Removed", "noise": "Tracked noise"}
    result = [
        Panel(name, title, decibels(summary.over_time(name)), level)
        for name, title in titles.items()
    ]
    gain = decibels(summary.over_time("gain") ** 2)
    deepest = min(5 * np.floor(gain.min() / 5 + 0.01), -5)
    sea = ("#071426", "#17508c", "#4fa8c9", "#f0fbff")
    moss = ("#0c1a10", "#246b3c", "#86bd63", "#fbfde8")
    confidence = 100 * summary.over_time("confidence")
    return [
        *result,
        Panel("gain", "Gain", gain, Scale(deepest, 0, "dB", sea)),
        Panel("confidence", "Confidence", confidence, Scale(0, 100, "%", moss)),
    ]


def frequency_ticks(summary: Summary) -> dict[float, str]:
    """Labels in kHz, by their height from 0 to 1."""
    shown = [hertz for hertz in _TICKS_HZ if hertz <= summary.frequencies[-1]]
    return {float(summary.height(hertz)): f"{hertz // 1000}" for hertz in shown}
