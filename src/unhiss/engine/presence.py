"""The probability that a frame holds speech."""

from __future__ import annotations

from typing import Any

import numpy as np

from unhiss.framing import Framing

_SPEECH_HZ = (100.0, 4000.0)
# A logistic regression on held-out mixtures, for frames within 20 dB of the mean speech power.
_SLOPE, _MIDPOINT = 1.3, -2.5


def speech_probability(framing: Framing, power: Any, gain: Any, presence: Any) -> Any:
    """`presence` where a stage gave it, or else a logistic function of what the gain keeps.

    Bins are the last axis. It depends neither on the level nor on `reduction_db`.
    """
    if np.all(presence >= 0):
        return presence[..., 0]
    band = slice(*np.searchsorted(framing.frequencies, _SPEECH_HZ))
    power = power[..., band]
    share = (power * np.square(gain[..., band])).sum(axis=-1) / power.sum(axis=-1)
    guess = 1 / (1 + np.exp(-_SLOPE * (np.log(share + 1e-12) - _MIDPOINT)))
    return np.where(presence[..., 0] < 0, guess, presence[..., 0])
