"""Finds the pauses and the noise in some seconds of frames. Lengths are in frames of 16 ms.

The network's noise estimate is sound in the pauses, but under loud speech it holds the network's
own errors. A floor is therefore taken from the quiet frames alone. What the network finds under the
speech is added only where that is likely to be real: if the pauses clatter too, or if it is loud.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

_QUIET_LEAD, _QUIET_TAIL = 2, 4  # frames about a sound that are not used for the floor
_LEAST_QUIET = 0.1  # the share of frames used for the floor when hardly any are free of speech
# Trust in the noise under speech rises from none to full over each of these ranges.
_CLATTER_DB = (1.5, 5.0)  # the quiet frames' mean power over their mean level
_LOUDNESS_DB = (-28.0, -15.0)  # that noise against the speech's mean power

_SURE = 0.8  # a probability of speech
# A sound is speech power that nears the voice's, or exceeds what the network lets through of the
# noise. That is next to nothing if the noise is steady, by the measure of `_CLATTER_DB`.
_UNDER_SPEECH, _STEADY_DB, _LEAK_DB = 10**-1.5, (0.5, 1.0), (-30.0, -10.0)
_OVER_NOISE, _SYLLABLE = 10**1.5, 7  # a faint talker stands this far over the noise for this long
_LEAD, _TAIL, _SHORTEST_PAUSE = 6, 12, 13
_SHORTEST_SOUND = 3
LAST_FRAMES = 3  # are no pause: to a cleaner, the cut at the end is a sound to keep

# ITU-T P.56, method B: the mean magnitude through two 30 ms poles, then held for 200 ms.
_POLE, _TAPS, _HANGOVER = np.exp(-16 / 30), np.arange(16), 12
_MAGNITUDE_OVER_RMS = 0.75  # of speech
_SMOOTHING = _MAGNITUDE_OVER_RMS * (1 - _POLE) ** 2 * (_TAPS + 1) * _POLE**_TAPS


class Passage(NamedTuple):
    """One value for each frame. Powers are mean squares."""

    before: Any  # the input's power
    after: Any  # the output's, or zeros
    noise: Any  # the part of `before` that is noise; only its mean over many frames is reliable
    speech_before: Any  # 0 in the pauses
    speech_after: Any
    envelope: Any  # of the speech, as P.56 holds it
    is_pause: Any  # by the rules here, which suit the levels; `pauses` is more careful
    kept: Any  # the power that the network takes for speech, rightly or not
    presence: Any  # its probability of speech

    def part(self, start: int, stop: int) -> Passage:
        return Passage(*(values[start:stop] for values in self))


def judge(rows: Any, before: Any, after: Any) -> Passage:
    """A passage from a `Listener`'s rows and the frames' powers before and after."""
    seen, sure_noise, speech, presence = rows.T.astype(float)
    audible = (before > 0) & (seen > 0)
    if not audible.any():
        nothing = np.zeros(len(before))
        return Passage(
            nothing, after, nothing, nothing, nothing, nothing, audible, speech, presence
        )
    quiet = _quiet(seen, speech, audible)
    clatter_db = 10 * (np.log10(seen[quiet].mean()) - np.log10(seen[quiet]).mean())
    noise = _noise(seen, sure_noise, speech.mean(), clatter_db, quiet, audible)
    is_speech = _speaking(speech, presence, noise[audible].mean(), clatter_db)
    if not is_speech.any():
        noise = before
    # Under the speech, the noise is taken to have fallen as far as in the quiet frames.
    kept = after[quiet].sum() / before[quiet].sum()
    voice, left = (np.maximum(x, 0) * is_speech for x in (before - seen, after - kept * seen))
    smoothed = np.convolve(np.sqrt(voice), _SMOOTHING)[: len(before)]
    envelope = _largest(smoothed, 0, _HANGOVER) ** 2
    is_pause = audible & ~is_speech
    is_pause[-LAST_FRAMES:] = False
    return Passage(
        before * audible, after, noise, voice, left, envelope, is_pause, speech, presence
    )


def _quiet(noise: Any, speech: Any, audible: Any) -> Any:
    """The most frames that can be chosen so that the speech near each is under their mean noise.

    Choosing by the speech alone favours neither the loud nor the soft moments of the noise.
    """
    near = np.where(audible, _largest(speech, _QUIET_LEAD, _QUIET_TAIL), np.inf)
    order = np.argsort(near)[: np.count_nonzero(audible)]
    fits = near[order] * np.arange(1, len(order) + 1) <= noise[order].cumsum()
    fits[int(_LEAST_QUIET * len(order))] = True
    return near <= near[order[np.flatnonzero(fits)[-1]]]


def _noise(seen: Any, sure: Any, speech: float, clatter_db: float, quiet: Any, audible: Any) -> Any:
    """Each frame's noise: the floor, moved towards the network's view as far as that is trusted."""
    found = np.sqrt(seen * sure)  # under speech, the one errs high and the other low
    floor, whole = seen[quiet].mean(), np.where(quiet, seen, found)[audible].mean()
    loudness_db = 10 * np.log10(whole / (speech + 1e-30))
    trust = max(
        np.interp(clatter_db, _CLATTER_DB, (0, 1)), np.interp(loudness_db, _LOUDNESS_DB, (0, 1))
    )
    level = floor * max(whole / floor, 1) ** trust
    share = (level - floor) / (whole - floor) if whole > floor else 0
    return np.where(quiet, seen, floor + share * (found - floor)) * audible


def _speaking(speech: Any, presence: Any, noise: float, clatter_db: float) -> Any:
    """Whether each frame is part of an utterance, with room for its faint start and end.

    An utterance is a run of sound with a sure core. Sound without one is noise that the network
    let through, and must stay in the pauses, or they would seem cleaner than they are.
    """
    near_voice = speech.mean() * _UNDER_SPEECH
    is_sure = presence > _SURE
    cores = _lasting(is_sure & (speech > near_voice), _SHORTEST_SOUND)
    cores |= _lasting(is_sure & (speech > noise * _OVER_NOISE), _SYLLABLE)
    near_noise = noise * 10 ** (np.interp(clatter_db, _STEADY_DB, _LEAK_DB) / 10)
    sounds = _lasting(speech > min(near_noise, near_voice), _SHORTEST_SOUND)
    sounds = _spread(sounds, _LEAD, _TAIL)
    runs = np.cumsum(~sounds)
    has_core = np.bincount(runs, cores) > 0
    return ~_lasting(~(sounds & has_core[runs]), _SHORTEST_PAUSE)


def _largest(values: Any, lead: int, tail: int) -> Any:
    """Each value spread over `lead` frames before it and `tail` after, where it is the largest."""
    padded = np.zeros(len(values) + lead + tail)
    padded[tail : tail + len(values)] = values
    return padded[np.arange(lead + tail + 1)[:, None] + np.arange(len(values))].max(axis=0)


def _spread(marks: Any, lead: int, tail: int) -> Any:
    """`_largest` for true and false."""
    return np.convolve(marks, np.ones(lead + tail + 1))[lead : lead + len(marks)] > 0


def _lasting(marks: Any, least: int) -> Any:
    """`marks` without the runs that are shorter than `least`, unless an end cuts them short."""
    return _spread(~_spread(~marks, least // 2, least // 2), least // 2, least // 2)
