"""What the network sees: the features of `learned`, and two from the whole recording."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from unhiss.prior.learned.features import CENTRE, LEAST_POWER
from unhiss.prior.learned.shape import ALL_BANDS, BANDS, FEATURE_SCALE, FEATURES
from unhiss.stage.frame import POWER_FLOOR

KINDS = FEATURES + 2
BLOCK_FRAMES = 16


class Levels(NamedTuple):
    """A recording's powers, by the network's bands."""

    floor: Any  # per band: what its quietest tenth stays under
    loud: float  # what its loudest twentieth reaches, which is the voice's level


def levels(blocks: Any) -> Levels:
    """From the (blocks, bands) mean powers of stretches of `BLOCK_FRAMES` that are not silent."""
    loud = np.quantile(blocks[:, 3:BANDS].mean(axis=1), 0.95)
    return Levels(np.quantile(blocks, 0.1, axis=0), max(float(loud), POWER_FLOOR))


def with_levels(values: Any, power: Any, whole: Levels) -> Any:
    """(frames, `KINDS`, bands), from each frame's `Features.values` and `Features.power`."""
    features = np.empty((len(values), KINDS, ALL_BANDS), np.float32)
    features[:, :FEATURES] = values.reshape(-1, FEATURES, ALL_BANDS)
    logs = np.log(power * np.float32(1 / whole.loud) + np.float32(LEAST_POWER))
    floor = np.log(whole.floor / whole.loud + LEAST_POWER).astype(np.float32)
    features[:, FEATURES] = FEATURE_SCALE * (logs - floor)
    features[:, FEATURES + 1] = FEATURE_SCALE * (logs + CENTRE)
    return features
