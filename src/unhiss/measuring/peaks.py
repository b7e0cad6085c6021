"""The largest sample, and how many samples are clipped."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

_FULL_SCALE = 0.999
# A recording that was clipped and then turned down has flat tops at its own extremes. Under this
# level, the coarse steps of quiet PCM make flat tops too.
_LEAST_CEILING, _LEAST_FLATS = 0.03, 3


class _Ceiling:
    """The largest value so far, the samples that reach it, and those that stay on it."""

    def __init__(self) -> None:
        self.level, self._reaching, self._flats, self._full = 0.0, 0, 0, 0

    def add(self, samples: NDArray[Any], latest: NDArray[Any]) -> None:
        """Take (frames, channels), and the frame before them."""
        top = float(samples.max())
        if top >= _FULL_SCALE:
            self._full += int(np.count_nonzero(samples >= _FULL_SCALE))
        if top > self.level:
            self.level, self._reaching, self._flats = top, 0, 0
        if top == self.level and top >= _LEAST_CEILING:
            at_top = samples == top
            self._reaching += int(np.count_nonzero(at_top))
            self._flats += int(np.count_nonzero(at_top[1:] & at_top[:-1]))
            self._flats += int(np.count_nonzero(at_top[0] & (latest == top)))

    @property
    def clipped(self) -> int:
        return max(self._full, self._reaching * (self._flats >= _LEAST_FLATS))


class Peaks:
    """Takes blocks of (frames, channels), with full scale at 1."""

    def __init__(self) -> None:
        self._upper, self._lower, self._samples = _Ceiling(), _Ceiling(), 0
        self._latest = np.zeros(1)

    def add(self, block: NDArray[Any]) -> None:
        self._upper.add(block, self._latest)
        self._lower.add(-block, -self._latest)
        self._latest = block[-1].copy()
        self._samples += block.size

    @property
    def peak(self) -> float:
        return max(self._upper.level, self._lower.level)

    @property
    def clipped_share(self) -> float:
        return (self._upper.clipped + self._lower.clipped) / self._samples
