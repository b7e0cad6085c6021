"""The pauses in which "lowered by" is measured, chosen by a small network that also looks ahead.

Where a cleaner takes 45 dB off most of a pause, a few frames hold nearly all the power that is
left. A knock or a far voice that it let through must count, and the talker's breath or echo must
not. Both pass for speech at the time, but a second on each side often tells them apart. The choice
never depends on the output. `benchmarks.estimates.fit_pauses` trains the network.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from unhiss.measuring.passage import LAST_FRAMES, Passage

WEIGHTS = Path(__file__).with_suffix(".npz")
DILATIONS = (1, 2, 4, 8, 16, 32)  # each layer sees a frame, and those this far before and after it
REACH = sum(DILATIONS)

_STEPS = 200  # of probability
_LIKELY = 0.4  # under a half, since leaks pass for speech and should count
# If fewer frames than this are likely, the next likeliest make up the number.
_LEAST_FRAMES, _LEAST_SHARE = 8, 0.02


def cues(passage: Passage) -> Any:
    """The network's input, as (frames, cues), for a passage with speech. No cue has a unit."""
    kept, presence, before = passage.kept, passage.presence, passage.before
    voice = kept @ presence / presence.sum()
    noise = passage.noise.sum() / np.count_nonzero(before)
    kept, before, floor = np.array([kept, before, passage.noise]) + 1e-9 * voice
    ratios = [kept / voice, kept / noise, kept / before, before / voice, floor / noise]
    in_pauses = np.log(before[passage.is_pause])
    unsteadiness = np.log(0.05 + (in_pauses.std() if len(in_pauses) else 1)) / 2
    odds = np.log((presence + 1e-3) / (1.001 - presence)) / 4
    constants = np.broadcast_to([[unsteadiness], [1]], (2, len(kept)))
    levels = np.log10(ratios).clip(-7, 3) / 3
    return np.vstack([levels, odds, passage.is_pause, constants], dtype=np.float32).T


def probability(inputs: Any, weights: Any) -> Any:
    """That each frame lies between utterances, at least 200 ms after one and 100 ms before one."""
    state = inputs @ weights["first"]
    for step, taps, bias in zip(DILATIONS, weights["taps"], weights["biases"], strict=True):
        earlier, now, later = np.maximum(state, 0) @ taps
        state += now + bias
        state[step:] += earlier[:-step]
        state[:-step] += later[step:]
    return 0.5 + 0.5 * np.tanh(0.5 * (np.maximum(state, 0) @ weights["last"] + weights["bias"]))


def likelihood(passage: Passage) -> Any:
    """Each frame's probability of being a pause, or 0 where it must never count as one."""
    if not passage.speech_before.any():
        return passage.is_pause * 1.0
    chance = probability(cues(passage), _weights())
    chance[-LAST_FRAMES:] = 0
    return chance * (passage.is_pause | (chance >= _LIKELY)) * (passage.before > 0)


class Pauses:
    """Frames' powers before and after, added up by how likely each frame is to be a pause."""

    def __init__(self) -> None:
        self._sums, self._frames = np.zeros((3, _STEPS + 1)), 0

    def add(self, passage: Passage, chance: Any) -> None:
        self._frames += int(np.count_nonzero(passage.before))
        steps = np.ceil(chance * _STEPS).astype(int)
        for sums, values in zip(self._sums, (None, passage.before, passage.after), strict=True):
            sums += np.bincount(steps, values, _STEPS + 1)

    def powers(self) -> Any:
        """The sums before and after, over the frames that are taken for pauses."""
        sums = self._sums[:, :0:-1].cumsum(axis=1)
        enough = np.searchsorted(sums[0], max(_LEAST_FRAMES, _LEAST_SHARE * self._frames))
        return sums[1:, np.clip(enough, round((1 - _LIKELY) * _STEPS) - 1, _STEPS - 1)]


@cache
def _weights() -> dict[str, Any]:
    with np.load(WEIGHTS) as stored:
        return dict(stored)
