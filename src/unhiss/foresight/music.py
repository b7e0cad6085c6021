"""Finds the music that plays alone at about the voice's level, such as a jingle, to keep it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from unhiss.foresight.informed import Forecast, Step

_CONTEXT_STEPS = 4  # on each side of the one being decided: three seconds
_SURE_FRAMES, _NEAR_FRAMES, _FADE_FRAMES = 125, 41, 9
_LEAST_LEVEL = 0.03  # 15 dB under the recording's loud level
# Instruments can pass for a voice, but seldom surely. Noise gets a share of music near 0.
_SURE_VOICE, _SURE_SHARE, _LEAST_SHARE = 0.8, 0.35, 0.08


def with_jingles_kept(steps: Iterable[Step[Forecast]]) -> Iterator[Step[Forecast]]:
    """The same steps, a little later, with `kept` filled in."""
    window: list[Step[Forecast]] = []
    at = 0
    for step in steps:
        window.append(step)
        if len(window) - at > _CONTEXT_STEPS:
            yield _decided(window, at)
            window, at = (window[1:], at) if at == _CONTEXT_STEPS else (window, at + 1)
    for last in range(at, len(window)):
        yield _decided(window, last)


def _decided(window: list[Step[Forecast]], at: int) -> Step[Forecast]:
    for lane, own in enumerate(window[at].lanes):
        around = [step.lanes[lane] for step in window]
        music, before = np.concatenate([each.music for each in around]), around[:at]
        was_kept = np.concatenate([each.kept for each in around]) > 0.99
        if len(own.kept) and (music.max() > _SURE_SHARE or was_kept.any()):
            presence = np.concatenate([each.presence for each in around])
            level = np.concatenate([each.level for each in around])
            start = sum(len(each.kept) for each in before)
            own.kept[:] = _kept(music, presence, level, was_kept)[start : start + len(own.kept)]
            own.added[:] *= 1 - own.kept[:, None]
    return window[at]


def _kept(music: Any, presence: Any, level: Any, was_kept: Any) -> Any:
    """Two seconds of loud music with no voice are kept, and so is all that runs on from them."""
    is_alone = _mean(presence, _NEAR_FRAMES) < _SURE_VOICE
    loudness = _mean(level, _SURE_FRAMES)
    is_sure = _mean(music * level, _SURE_FRAMES) > _SURE_SHARE * loudness
    is_sure &= (loudness > _LEAST_LEVEL) & (_mean(is_alone, _SURE_FRAMES) > 0.9)
    may_be = is_alone & (_mean(music, _NEAR_FRAMES) > _LEAST_SHARE)
    runs = np.cumsum(~may_be)
    kept = may_be & np.isin(runs, runs[may_be & (is_sure | was_kept)])
    return _mean(kept, _FADE_FRAMES)


def _mean(values: Any, frames: int) -> Any:
    """Over so many frames around each, or those of them that there are."""
    sums, at = np.r_[0, np.cumsum(values, dtype=np.float64)], np.arange(len(values))
    first, stop = np.maximum(at - frames // 2, 0), np.minimum(at + frames // 2 + 1, len(values))
    return (sums[stop] - sums[first]) / (stop - first)
