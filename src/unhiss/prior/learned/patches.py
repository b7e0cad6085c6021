"""What the complex filter sees: each bin's neighbours in time and frequency, of Y·√G.

The neighbours are first turned so that a steady tone looks the same at every frequency. Arrays
here have a row for each input and a column for each bin, so that loops vectorise across bins.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from unhiss.framing import Framing
from unhiss.kernels.maths import copy, larger, log
from unhiss.native import Floats, Ints, State, floats, inline, kernel
from unhiss.native.primitives import LANES, sqrt
from unhiss.prior.learned.shape import BAND_HZ, FILTER_BINS, GROUP_BANDS, TAPS, Patch
from unhiss.stage.chain import Stage
from unhiss.stage.frame import Frame

_REACH = 2  # bins on each side
_ROW = FILTER_BINS + 16  # starts `_REACH` bins below 0, where it stays zero
# What is kept of a frame: Y·√G, the same with its magnitude's square root, and the log gain.
_REAL, _IMAGINARY, _SMALL_REAL, _SMALL_IMAGINARY, _LOG_GAIN = range(0, 5 * _ROW, _ROW)
_KEPT = 5 * _ROW
_TINY = 1e-30
TERMS = 2 * TAPS * FILTER_BINS


class Patches(State):
    frames: int
    ahead: int  # the age of the frame being filtered
    turns: Floats  # cosines and sines by bin: to a frame's centre, then from each age to `ahead`
    history: Floats  # for each channel, `frames` frames, the newest first
    inputs: Floats  # `Patch.inputs` rows, for the channel last gathered
    terms: Floats  # for each channel, real and imaginary rows of the `TAPS` nearest cells
    work: Floats


def new_patches(framing: Framing, patch: Patch, channels: int) -> Patches:
    inputs = floats(patch.inputs * FILTER_BINS)
    # Both change how a tone spreads over the bins: the window's shape, and its padding.
    constants = inputs.reshape(-1, FILTER_BINS)[15 * patch.frames :]
    constants[0] = 0.5 * np.log2(framing.phases)
    constants[1] = 8 * (1 - framing.length / framing.size)
    return Patches(
        frames=patch.frames,
        ahead=patch.ahead,
        turns=_turns(framing, patch),
        history=floats(channels * patch.frames * _KEPT),
        inputs=inputs,
        terms=floats(channels * TERMS),
        work=floats(3 * FILTER_BINS),
    )


@lru_cache(maxsize=64)
def _turns(framing: Framing, patch: Patch) -> Floats:
    steps = framing.length // 2 * np.r_[1, np.arange(patch.frames) - patch.ahead]
    angles = np.outer(steps, 2 * np.pi * np.arange(_ROW) / framing.size)
    return floats(np.stack([np.cos(angles), np.sin(angles)], axis=1))


@lru_cache(maxsize=64)
def filter_groups(framing: Framing) -> Ints:
    """For each eight bins of the filter, the trunk's group that covers their middle."""
    middles = framing.frequencies[LANES // 2 : FILTER_BINS : LANES]
    return (np.searchsorted(BAND_HZ, middles) // GROUP_BANDS).astype(np.int32)


@inline
def _remember(state: Patches, frame: Frame, channel: int) -> None:
    history = state.history[channel * state.frames * _KEPT :]
    for age in range(state.frames - 1, 0, -1):
        copy(history[(age - 1) * _KEPT :], history[age * _KEPT :], _KEPT)
    spectrum, newest = frame.spectrum[2 * channel * frame.gap :], history[_REACH:]
    for k in range(_ROW - 8):
        root = sqrt(frame.gain[k])
        a, b = spectrum[k] * root, spectrum[frame.gap + k] * root
        c, d = state.turns[k], state.turns[_ROW + k]
        newest[_REAL + k], newest[_IMAGINARY + k] = a * c - b * d, a * d + b * c
    for k in range(_ROW - 8):
        a, b = newest[_REAL + k], newest[_IMAGINARY + k]
        shrink = 1.0 / sqrt(sqrt(a * a + b * b + _TINY))
        newest[_SMALL_REAL + k], newest[_SMALL_IMAGINARY + k] = a * shrink, b * shrink
    for k in range(_ROW - 8):
        newest[_LOG_GAIN + k] = 1.0 + 0.25 * log(larger(frame.gain[k], 3e-4))


@inline
def _turn(cells: Floats, cosine: Floats, sine: Floats, rows: Floats) -> None:
    """Fill a real and an imaginary row with `cells` times a complex number for each bin."""
    for k in range(FILTER_BINS):
        a, b, c, d = cells[k], cells[_ROW + k], cosine[k], sine[k]
        rows[k], rows[FILTER_BINS + k] = a * c - b * d, a * d + b * c


@kernel
def gather(state: Patches, frame: Frame, channel: int) -> None:
    """Take in this frame of one channel, and fill `inputs` and `terms`."""
    _remember(state, frame, channel)
    history = state.history[channel * state.frames * _KEPT :]
    scale, cosine, sine = state.work, state.work[FILTER_BINS:], state.work[2 * FILTER_BINS :]
    for k in range(FILTER_BINS):
        scale[k] = _TINY
    for cell in range(5 * state.frames):
        cells = history[cell // 5 * _KEPT + _SMALL_REAL + cell % 5 :]
        for k in range(FILTER_BINS):
            scale[k] += cells[k] * cells[k] + cells[_ROW + k] * cells[_ROW + k]
    centre = history[state.ahead * _KEPT + _SMALL_REAL + _REACH :]
    for k in range(FILTER_BINS):
        size = sqrt(centre[k] * centre[k] + centre[_ROW + k] * centre[_ROW + k] + _TINY)
        scale[k] = 1.0 / (size * sqrt(scale[k] / np.float32(5 * state.frames)))

    for age in range(state.frames):
        past, turns = history[age * _KEPT :], state.turns[2 * (age + 1) * _ROW :]
        # The inputs are relative to the centre's phase and the patch's power.
        for k in range(FILTER_BINS):
            a, b, c, d = (
                centre[k] * scale[k],
                centre[_ROW + k] * scale[k],
                turns[k],
                turns[_ROW + k],
            )
            cosine[k], sine[k] = a * c + b * d, a * d - b * c
        for offset in range(2 * _REACH + 1):
            rows = state.inputs[3 * (5 * age + offset) * FILTER_BINS :]
            _turn(past[_SMALL_REAL + offset :], cosine, sine, rows)
            copy(past[_LOG_GAIN + offset :], rows[2 * FILTER_BINS :], FILTER_BINS)
        tapped = age - max(state.ahead - 1, 0)  # the three frames nearest to the one filtered
        if not 0 <= tapped < 3:
            continue
        for k in range(FILTER_BINS):
            a, b, c, d = state.turns[k], state.turns[_ROW + k], turns[k], turns[_ROW + k]
            cosine[k], sine[k] = a * c + b * d, a * d - b * c
        for offset in range(3):
            rows = state.terms[channel * TERMS + 2 * (3 * tapped + offset) * FILTER_BINS :]
            _turn(past[_REAL + _REACH - 1 + offset :], cosine, sine, rows)


@kernel
def _gather_mono(state: Patches, frame: Frame) -> None:
    gather(state, frame, 0)


def patch_stage(framing: Framing, patch: Patch) -> tuple[Stage, Patches]:
    """The patches alone, for training."""
    state = new_patches(framing, patch, 1)
    return Stage(_gather_mono, state), state
