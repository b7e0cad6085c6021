"""Impulse responses, cut so that they all start at the same point."""

from __future__ import annotations

import numpy as np

from training.corpus.packs import Audio

_LEAST_DIRECT_SHARE = 0.02
_MOST_EARLY_SHARE = 0.02
_TAIL_SHARE = 1e-6


def from_direct_path(response: Audio, rate: int) -> Audio:
    """`response` from 1 ms before its direct path until it has died, or nothing if it has none."""
    millisecond = rate // 1000
    response = np.pad(response, (millisecond, 0))
    energy = np.square(response, dtype=np.float64)
    onset = int(np.argmax(energy > energy.max() / 4))
    direct = onset + int(np.argmax(energy[onset : onset + millisecond // 2]))
    start, total = direct - millisecond, energy.sum()
    if (
        energy[start : direct + 2 * millisecond].sum() < _LEAST_DIRECT_SHARE * total
        or energy[:start].sum() > _MOST_EARLY_SHARE * total
    ):
        return response[:0]
    return response[start : np.searchsorted(np.cumsum(energy), (1 - _TAIL_SHARE) * total) + 1]
