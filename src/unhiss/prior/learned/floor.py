"""Overrules the network while there is nothing but a floor that has stood still.

Time is cut into blocks of a quarter of a second. The floor is the quietest of the last eight
seconds' blocks, if enough others match it in every group of bands. A frame that stays under the
floor's usual peaks holds no speech. A held note is safe, because a floor must either lie far under
the loudest sound or have been all there is for four seconds.
"""

from __future__ import annotations

import numpy as np

from unhiss.kernels.maths import larger, log, total
from unhiss.native import Floats, State, Variable, floats, inline, kernel
from unhiss.prior.learned.features import Features
from unhiss.prior.learned.shape import ALL_BANDS, GROUP_BANDS
from unhiss.prior.learned.trunk import Trunk
from unhiss.stage.chain import Stage
from unhiss.stage.frame import MAX_POWER, Frame

_GROUPS = ALL_BANDS // GROUP_BANDS
_BLOCK_FRAMES, _BLOCKS = 16, 32
_LEAST_MATCHES, _ALONE_BLOCKS = 4, 16
_MEAN_MISMATCH, _WORST_MISMATCH = 0.25, 0.9  # nepers between two blocks of one floor
_FAINT = 0.03  # 15 dB under the loudest block
_HEADROOM = 2.0  # over a block's mean peak; noise alone passes it in one frame of a thousand
_HOLD, _LONGEST_HOLD = 4, 12  # frames that the network keeps after a sound, and after a long one
# The outputs for absent speech: the lowest mean, held firmly, and the band's power as noise.
_ABSENT_MEAN, _FULLY = -3.0, 10.0
_PAUSE_PRESENCE = 0.25
_LEAST_POWER = 1e-30


class Floor(State):
    power: Floats  # per band
    outputs: Floats
    # A row of groups for each block: its mean power, the log of that, and its peak.
    means: Floats
    logs: Floats
    peaks: Floats
    ceiling: Floats  # per group; 0 while no floor is known
    frames: Variable[int] = 0
    hold: Variable[int] = 0


def floor_stage(features: Features, trunk: Trunk) -> Stage:
    means, logs, peaks = (floats(_BLOCKS * _GROUPS) for _ in range(3))
    state = Floor(
        power=features.power,
        outputs=trunk.outputs,
        means=means,
        logs=logs,
        peaks=peaks,
        ceiling=floats(_GROUPS),
    )
    return Stage(gate, state)


@inline
def _find_floor(state: Floor, newest: int, blocks: int) -> None:
    quietest, least, loudest = 0, MAX_POWER, 0.0
    for block in range(blocks):
        level = total(state.logs[block * _GROUPS :], _GROUPS)
        if level < least:
            quietest, least = block, level
        loudest = larger(loudest, total(state.means[block * _GROUPS :], _GROUPS))
    for group in range(_GROUPS):
        state.ceiling[group] = 0.0
    matches, latest = 0, 0
    for age in range(blocks):
        row = (newest - age + _BLOCKS) % _BLOCKS * _GROUPS
        mismatch, worst = 0.0, 0.0
        for group in range(_GROUPS):
            apart = abs(state.logs[row + group] - state.logs[quietest * _GROUPS + group])
            mismatch, worst = mismatch + apart, larger(worst, apart)
        if mismatch < _MEAN_MISMATCH * np.float32(_GROUPS) and worst < _WORST_MISMATCH:
            matches += 1
            latest += age < _ALONE_BLOCKS
            for group in range(_GROUPS):
                state.ceiling[group] += state.peaks[row + group]
    is_faint = total(state.means[quietest * _GROUPS :], _GROUPS) < _FAINT * loudest
    # One block in eight may stray, as the quietest block is itself an outlier.
    is_floor = (matches >= _LEAST_MATCHES and is_faint) or 8 * latest >= 7 * _ALONE_BLOCKS
    for group in range(_GROUPS):
        state.ceiling[group] *= _HEADROOM / np.float32(matches) if is_floor else 0.0


@kernel
def gate(state: Floor, frame: Frame) -> None:
    block, age = state.frames // _BLOCK_FRAMES % _BLOCKS, state.frames % _BLOCK_FRAMES
    means, peaks = state.means[block * _GROUPS :], state.peaks[block * _GROUPS :]
    carried, is_heard = 1.0 if age else 0.0, False
    for group in range(_GROUPS):
        first = group * GROUP_BANDS if group else 1  # nothing is heard at 0 Hz
        power = total(state.power[first:], (group + 1) * GROUP_BANDS - first) + _LEAST_POWER
        means[group] = carried * means[group] + power / np.float32(_BLOCK_FRAMES)
        peaks[group] = larger(carried * peaks[group], power)
        is_heard |= power > state.ceiling[group]
    state.frames += 1
    if age == _BLOCK_FRAMES - 1:
        for group in range(_GROUPS):
            state.logs[block * _GROUPS + group] = log(means[group])
        _find_floor(state, block, min(state.frames // _BLOCK_FRAMES, _BLOCKS))

    state.hold = min(state.hold + _HOLD, _LONGEST_HOLD) if is_heard else max(state.hold - 1, 0)
    if not state.hold:
        frame.presence[0] *= _PAUSE_PRESENCE
        for band in range(ALL_BANDS):
            state.outputs[band], state.outputs[ALL_BANDS + band] = _ABSENT_MEAN, _FULLY
            state.outputs[2 * ALL_BANDS + band], state.outputs[3 * ALL_BANDS + band] = 0.0, _FULLY
