"""The two sides of the comparison: which constants each has, and how it is scored."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import unhiss
from benchmarks.judges import Pair
from unhiss import evaluation
from unhiss.tuning import CLASSIC

JUDGES = ("PESQ", "STOI", "SI-SDR")
WEIGHTS = np.array([1, 5, 0.05])  # 0.1 of PESQ counts as much as 0.02 of STOI, or 2 dB


class Range(NamedTuple):
    low: float
    high: float
    scale: str = "linear"  # or "log"; or "memory", for the log of 1 less a smoothing constant

    def at(self, share: float) -> float:
        if self.scale == "linear":
            return self.low + share * (self.high - self.low)
        if self.scale == "log":
            return float(self.low * (self.high / self.low) ** share)
        return 1 - Range(1 - self.low, 1 - self.high, "log").at(share)


_SHARED = {
    "noise_smoothing": Range(0.6, 0.98, "memory"),
    "noise_bias_db": Range(-3, 7),
    "low_quefrency": Range(0, 0.8),
    "middle_quefrency": Range(0, 0.95),
    "high_quefrency": Range(0.6, 0.995, "memory"),
    "cepstral_floor_db": Range(-30, 0),
    "pitch_threshold": Range(0.02, 0.4, "log"),
    "pitch_relaxation": Range(0.5, 0.99, "memory"),
    "speech_bias_db": Range(-8, 8),
}
_OF_THE_WEIGHT = {
    "noise_freedom": Range(4, 100, "log"),
    "q": Range(4, 64, "log"),
    "level_seconds": Range(0.016, 1, "log"),
    "level_floor_db": Range(-25, 5),
    "prior_shift_db": Range(-15, 15),
    "prior_tilt_db": Range(-6, 6),
    "prior_rumble_db": Range(-40, 0),
    "prior_spread_db": Range(6, 24),
}
RANGES = {"none": _SHARED, "nonlinear": _SHARED | _OF_THE_WEIGHT}  # by `uncertainty`


def constants_at(uncertainty: str, shares: Any) -> dict[str, float]:
    """The constants at a point of the unit cube."""
    ranges = RANGES[uncertainty].items()
    return {name: span.at(float(x)) for (name, span), x in zip(ranges, shares, strict=True)}


def options(uncertainty: str, constants: dict[str, float]) -> dict[str, Any]:
    """What to lay over `classic`."""
    fields = dict(constants)
    smoothing = tuple(fields.pop(f"{band}_quefrency") for band in ("low", "middle", "high"))
    tuning = replace(CLASSIC, cepstral_smoothing=smoothing, **fields)
    return {"uncertainty": uncertainty, "tuning": tuning}


def judged(pair: Pair, over_classic: dict[str, Any]) -> Any:
    """The scores of `JUDGES`."""
    clean, rate = pair.clean, pair.rate
    output = unhiss.enhance(pair.noisy, rate, preset="classic", **over_classic)
    perceptual = (judge(clean, output, rate) for judge in (evaluation.pesq, evaluation.stoi))
    return np.array([*perceptual, evaluation.si_sdr(clean, output)])
