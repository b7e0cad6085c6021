"""What `classic` adds to the SPP tracker: quick answers to steps in the noise.

None of this is in the publication. `classic` tracks more slowly than it, and so needs them.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from unhiss.framing import Framing
from unhiss.kernels.maths import clip, smaller, total
from unhiss.native import Floats, State, floats, inline
from unhiss.stage.frame import MAX_POWER, POWER_FLOOR

_SPAN = 16  # bins; every FFT length is a multiple of twice this
_FIRST_FALL, _FALL_GROWTH, _FALL = 1.5, 0.03, 10.0  # how far the estimate may stand over a span
_RISE, _RISE_SECONDS = 2.0, 1.75
_MEAN_OVER_LOWEST = 1.8  # in steady noise, of where the tracker settles to a span's least power


class Steps(State):
    spans: int
    rise_frames: float
    run: Floats  # per span: frames for which its power has stood above the estimate
    lowest: Floats  # and its least power in that time


def new_steps(framing: Framing) -> Steps:
    spans = framing.bins // _SPAN
    return Steps(
        spans=spans,
        rise_frames=_RISE_SECONDS / framing.period,
        run=floats(spans),
        lowest=floats(spans),
    )


@inline
def _follow_span(state: Steps, span: int, power: Floats, noise: Floats, age: Any) -> None:
    """Rescale a span of bins that the slow recursion has left behind."""
    snr = 0.0
    for k in range(_SPAN):
        snr += power[k] / noise[k]
    # Far under the estimate, the estimate was speech. Above it for longer than speech lasts
    # without a dip, the noise has risen.
    margin = smaller(_FIRST_FALL + _FALL_GROWTH * age, _FALL)
    factor = smaller(margin * snr / np.float32(_SPAN), 1.0)
    heard, expected = total(power, _SPAN), total(noise, _SPAN)
    state.lowest[span] = smaller(heard, state.lowest[span]) if state.run[span] else heard
    state.run[span] = state.run[span] + 1.0 if heard > _RISE * expected else 0.0
    if state.run[span] > state.rise_frames:
        factor, state.run[span] = _MEAN_OVER_LOWEST * state.lowest[span] / expected, 0.0
    if factor != 1.0:
        for k in range(_SPAN):
            noise[k] = clip(noise[k] * factor, POWER_FLOOR, MAX_POWER)


@inline
def follow_steps(state: Steps, power: Floats, noise: Floats, age: Any) -> None:
    for span in range(state.spans):
        _follow_span(state, span, power[1 + span * _SPAN :], noise[1 + span * _SPAN :], age)
