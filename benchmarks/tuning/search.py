"""Simultaneous perturbation (SPSA): a derivative-free climb that meets each example once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from tqdm import trange

from unhiss.errors import InputError

_PROBE, _FIRST_STEP = 0.06, 0.02  # as shares of each range
_MEMORY, _LARGEST_SLOPE = 50, 3.0  # slopes are measured against their recent mean size


def climb(
    merit: Callable[[Any, Any], float], examples: Iterator[Any], size: int, steps: int, seed: int
) -> Any:
    """A point of the unit cube where the mean of `merit(point, example)` is high.

    It starts at the centre. Each step scores one new example on two opposite sides of the point.
    """
    rng, point, usual = np.random.default_rng(seed), np.full(size, 0.5), 0.0
    for step in trange(steps, disable=None):
        example, direction = next(examples), rng.choice([-1.0, 1.0], size)
        probes = np.clip([point + _PROBE * direction, point - _PROBE * direction], 0, 1)
        try:
            slope = merit(probes[0], example) - merit(probes[1], example)
        except InputError:  # a judge found too little speech
            continue
        usual += (abs(slope) - usual) / min(step + 1, _MEMORY)
        slope = np.clip(slope / max(usual, 1e-12), -_LARGEST_SLOPE, _LARGEST_SLOPE)
        point = np.clip(point + _FIRST_STEP * (1 - step / steps) * slope * direction, 0, 1)
    return point
