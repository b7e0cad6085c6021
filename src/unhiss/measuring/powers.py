"""Each frame's power, straight from the samples, so that input and output are measured alike."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unhiss.framing import Framing


class Moments:
    """The mean and the mean square under the engine's window, as (frames, channels, 2)."""

    def __init__(self, framing: Framing, channels: int) -> None:
        self._framing, self._channels = framing, channels
        self._halves = np.square(framing.windows[0]).reshape(2, -1).T
        self._rest = np.empty((channels, 0))
        self._rising = np.zeros((1, channels, 2))  # the latest hop's part in the next frame

    def add(self, block: NDArray[Any]) -> NDArray[np.float64]:
        """Take (frames, channels), and return the frames that it completes."""
        hop, left = self._framing.hop, self._rest.shape[1]
        samples = np.empty((self._channels, left + len(block)))
        samples[:, :left], samples[:, left:] = self._rest, block.T
        count = samples.shape[1] // hop
        self._rest = samples[:, count * hop :].copy()
        hops = samples[:, : count * hop].reshape(self._channels, count, hop)
        sums = np.array([hops @ self._halves, np.square(hops, out=hops) @ self._halves])
        rising, falling = sums.T
        rising = np.concatenate([self._rising, rising])
        self._rising = rising[-1:]
        return np.asarray(rising[:-1] + falling)

    def finish(self) -> NDArray[np.float64]:
        """The last frames, which silence completes."""
        return self.add(np.zeros((self._framing.delay, self._channels)))


def powers(moments: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each frame's mean square over the channels, without their DC offsets. Silence stays 0."""
    means, squares = moments[..., 0], moments[..., 1]
    # The median lies among the pauses' means, so the speech does not leak into the pauses.
    offsets = np.partition(means, len(means) // 2, axis=0)[len(means) // 2]
    centred = squares - offsets * (2 * means - offsets)
    return np.asarray((centred * (centred > 1e-12 * squares) * (squares > 0)).mean(axis=1))
