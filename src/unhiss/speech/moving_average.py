"""The speech PSD as a moving average of the periodogram, less the noise."""

from __future__ import annotations

import numpy as np

from unhiss.framing import Framing
from unhiss.kernels.maths import copy, larger
from unhiss.native import Floats, State, Variable, floats, kernel
from unhiss.stage.chain import Stage
from unhiss.stage.frame import Frame

FRAMES = 5  # Q, as in section VII-A
_SNR_FLOOR = 1e-3


class MovingAverage(State):
    ring: Floats
    frames: Variable[int] = 0


def moving_average(framing: Framing) -> tuple[Stage, tuple[float, float]]:
    """The stage, and the range of its Q, which grows to `FRAMES` as the first frames arrive."""
    return Stage(estimate, MovingAverage(ring=floats(FRAMES * framing.bins))), (1, FRAMES)


@kernel
def estimate(state: MovingAverage, frame: Frame) -> None:
    bins = frame.bins
    copy(frame.power, state.ring[state.frames % FRAMES * bins :], bins)
    state.frames += 1
    q = frame.q[0] = np.float32(min(state.frames, FRAMES))
    for k in range(bins):
        power = 0.0
        for row in range(FRAMES):
            power += state.ring[row * bins + k]
        noise = frame.noise_psd[k]
        frame.speech_psd[k] = larger(power / q - noise, _SNR_FLOOR * noise)
