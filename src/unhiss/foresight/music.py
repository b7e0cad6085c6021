"""Finds the music that plays alone at about the voice's level, such as a jingle, to keep it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from unhiss.foresight.steps import Forecast, Step

_CONTEXT_STEPS = 4  # on each side of the one being decided: three seconds
_SURE_FRAMES, _NEAR_FRAMES, _FADE_FRAMES = 125, 41, 9
_LEAST_LEVEL = 0.05  # 13 dB under the recording's loud level
# Instruments can pass for a voice, but seldom surely. Noise gets a share of music near 0.
_SURE_VOICE, _SURE_SHARE, _LEAST_SHARE = 0.8, 0.35, 0.08
_NOTE_BANDS, _LEAST_CHANGE = 80, 0.14  # steady noise changes by about 0.1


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
        around = [step.lanes[lane] for step in window if len(step.lanes[lane].kept)]
        if len(own.kept) and any(f.music.max() > _SURE_SHARE or f.kept.any() for f in around):
            names = "music", "presence", "power", "kept"
            kept = _kept(*(np.concatenate([getattr(f, name) for f in around]) for name in names))
            start = sum(len(step.lanes[lane].kept) for step in window[:at])
            own.kept[:] = kept[start : start + len(own.kept)]
            own.added[:] *= 1 - own.kept[:, None]
    return window[at]


def _kept(music: Any, presence: Any, power: Any, so_far: Any) -> Any:
    """Two seconds of loud music with no voice are kept, and so is all that runs on from them."""
    is_alone = _mean(presence, _NEAR_FRAMES) < _SURE_VOICE
    level = power.mean(axis=1) * (presence < _SURE_VOICE)  # or a word would make a bed seem loud
    loudness = _mean(level, _SURE_FRAMES)
    is_sure = _mean(music * level, _SURE_FRAMES) > _SURE_SHARE * loudness
    is_sure &= (loudness > _LEAST_LEVEL) & (_mean(is_alone, _SURE_FRAMES) > 0.9)
    if is_sure.any():
        is_sure &= _mean(_change(power) > _LEAST_CHANGE, _SURE_FRAMES) > 0.65
    may_be = is_alone & (_mean(music, _NEAR_FRAMES) > _LEAST_SHARE)
    runs = np.cumsum(~may_be)
    kept = may_be & np.isin(runs, runs[may_be & (is_sure | (so_far > 0.99))])
    return _mean(kept, _FADE_FRAMES)


def _change(power: Any) -> Any:
    """How far the spectrum's shape moves, up to 1. A drone may pass for a chord, but is still."""
    amplitude, at = np.sqrt(np.abs(_mean(power[:, :_NOTE_BANDS], 17))), np.arange(len(power))
    before, after = (amplitude.take(at + lag, axis=0, mode="clip") for lag in (-24, 24))
    first, second = (each.sum(axis=1, keepdims=True) + 1e-20 for each in (before, after))
    is_fade = np.abs(np.log10(first / second))[:, 0] > 1  # by 20 dB, to or from something else
    return np.abs(before / first - after / second).sum(axis=1) / 2 * ~is_fade


def _mean(values: Any, frames: int) -> Any:
    """Over so many frames around each, or those of them that there are."""
    sums, at = np.zeros((len(values) + 1, *values.shape[1:])), np.arange(len(values))
    np.cumsum(values, axis=0, out=sums[1:])
    first, stop = np.maximum(at - frames // 2, 0), np.minimum(at + frames // 2 + 1, len(values))
    return ((sums[stop] - sums[first]).T / (stop - first)).T
