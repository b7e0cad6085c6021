"""Takes a DC offset out before the transform, whose window would smear it over the low bins.

The offset is a running mean of about a second. The zeros that open or close a frame, as at the
ends of a recording, have no offset and are left out.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from unhiss.framing import Framing
from unhiss.native import Floats, Ints, Samples, State, floats, inline

_SECONDS = 1.0


class Offsets(State):
    window: Floats
    length: int
    memory: float
    sums: Samples  # per channel: the weighted sum of its samples, and of their weights
    spans: Ints  # per channel: where the latest frame's sound starts and stops


@lru_cache(maxsize=64)
def _window(framing: Framing) -> Floats:
    return floats(framing.windows[0])


def new_offsets(framing: Framing, channels: int) -> Offsets:
    return Offsets(
        window=_window(framing),
        length=framing.length,
        memory=1 - framing.hop / framing.rate / _SECONDS,
        sums=np.zeros(2 * channels),
        spans=np.zeros(2 * channels, np.int32),
    )


@inline
def window_without_offset(state: Offsets, channel: int, samples: Samples, windowed: Floats) -> None:
    """Update the channel's offset, and fill `windowed` with its samples less that."""
    first, stop = 0, state.length
    while first < stop and samples[first] == 0:
        windowed[first] = 0.0
        first += 1
    while first < stop and samples[stop - 1] == 0:
        stop -= 1
        windowed[stop] = 0.0
    state.spans[2 * channel], state.spans[2 * channel + 1] = first, stop
    sums, window, sound = state.sums[2 * channel :], state.window[first:], samples[first:]
    weighted, weight = state.memory * sums[0], state.memory * sums[1] + 1e-20
    for n in range(stop - first):
        weighted += sound[n] * window[n]
        weight += window[n]
    sums[0], sums[1] = weighted, weight
    offset, target = weighted / weight, windowed[first:]
    for n in range(stop - first):
        target[n] = np.float32(sound[n] - offset) * window[n]


@inline
def add_offset(state: Offsets, channel: int, scale: Any, windowed: Floats) -> None:
    """Add what `window_without_offset` took out, times `scale`."""
    first, sums = state.spans[2 * channel], state.sums[2 * channel :]
    offset, window, target = (
        np.float32(scale * sums[0] / sums[1]),
        state.window[first:],
        windowed[first:],
    )
    for n in range(state.spans[2 * channel + 1] - first):
        target[n] += offset * window[n]
