"""What `classic` adds to the SPP tracker for a recording that starts on speech.

The publication takes the first frames for noise, and so would remove the first word.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from unhiss.framing import Framing
from unhiss.gain.weight import NEPERS_PER_DB
from unhiss.kernels.maths import clip, copy, exp, larger, log, smaller, total
from unhiss.native import Floats, State, Variable, floats, inline

_VOICED_HZ, _SPEECH_HZ, _VALLEY_BINS = 3500.0, 8000.0, 3
_VOWEL_SHARE = 0.16  # a vowel keeps less of its power than this once its harmonics are shaved
_YOUTH = 6.0  # frames
DOUBT_FRAMES, _FADE_FRAMES = 12, 7.0
_BAND, _BANDS = 8, 14  # 250 Hz each, up to 3.5 kHz
_LOWEST_VOICE = 4  # the bin of 125 Hz
# The slopes are a logistic regression's, of the training corpus's starts of speech against noise.
_FORMANTS, _SWING, _RUMBLE, _OFFSET = 2.6, 0.7, -0.33, -0.3


class Start(State):
    voiced_bins: int
    speech_bins: int
    depth: float  # in nepers
    heard: Floats  # the summed power of the frames so far
    highest: Variable[float] = 0  # of their log levels
    lowest: Variable[float] = 0


@lru_cache(maxsize=64)
def _edges(framing: Framing) -> list[int]:
    return list(map(int, np.searchsorted(framing.frequencies, [_VOICED_HZ, _SPEECH_HZ])))


def new_start(framing: Framing, doubt_db: float) -> Start:
    voiced_bins, speech_bins = _edges(framing)
    return Start(
        voiced_bins=voiced_bins,
        speech_bins=speech_bins,
        depth=doubt_db * NEPERS_PER_DB,
        heard=floats(speech_bins),
    )


@inline
def youthful_step(age: Any) -> Any:
    """The least step of the recursion. The start may have been speech, so it fades sooner."""
    return _YOUTH / (_YOUTH + age)


@inline
def shave_harmonics(state: Start, mean: Floats, noise: Floats, age: Any) -> None:
    """Should the first frames be a vowel, keep only its valleys."""
    # In noise, the mean lies further above its valleys the fewer frames it has.
    margin = 1.0 + 3.0 / age
    for k in range(_VALLEY_BINS + 1, state.voiced_bins):
        valley = mean[k]
        for neighbour in range(k - _VALLEY_BINS, k + _VALLEY_BINS + 1):
            valley = smaller(valley, mean[neighbour])
        noise[k] = smaller(mean[k], margin * valley)
    first, count = 2 * _VALLEY_BINS, state.voiced_bins - 2 * _VALLEY_BINS
    if total(noise[first:], count) > _VOWEL_SHARE * total(mean[first:], count):
        copy(mean, noise, state.voiced_bins)  # too flat for a vowel


@inline
def _log_voice_power(state: Start, power: Floats) -> Any:
    return log(total(power[_LOWEST_VOICE:], state.speech_bins - _LOWEST_VOICE))


@inline
def _formants(heard: Floats) -> Any:
    """The mean step in log power from one band to the next."""
    steps, below = 0.0, log(total(heard[1:], _BAND))
    for band in range(1, _BANDS):
        level = log(total(heard[1 + band * _BAND :], _BAND))
        steps += abs(level - below)
        below = level
    return steps / np.float32(_BANDS - 1)


@inline
def _swing(state: Start, power: Floats, age: Any) -> Any:
    """The range of the log level so far."""
    level = _log_voice_power(state, power)
    # Sound fills half of the first frame at most, so that frame cannot show a low level.
    state.highest = level + log(2.0) if age == 1.0 else larger(state.highest, level)
    state.lowest = level if age <= 2.0 else smaller(state.lowest, level)
    return 0.0 if age == 1.0 else state.highest - state.lowest


@inline
def trust(state: Start, power: Floats, age: Any) -> Any:
    """A factor for the noise PSD of the first frames: under 1 if they look like a voice.

    A voice has formants, a level that moves, and no rumble. The factor stays out of the recursion,
    so a wrong doubt costs nothing once it has faded.
    """
    heard = state.heard
    for k in range(state.speech_bins):
        heard[k] += power[k]
    rumble = clip(log(heard[1] + heard[2]) - _log_voice_power(state, heard), -7.0, 2.0)
    doubt = _OFFSET + _RUMBLE * rumble + _FORMANTS * log(larger(_formants(heard), 0.01))
    doubt += _SWING * log(0.2 + _swing(state, power, age))
    fade = smaller((np.float32(DOUBT_FRAMES) - age) / _FADE_FRAMES, 1.0)
    return exp(-state.depth * fade * clip(doubt, 0.0, 1.0))
