"""The gain stage: multilinear interpolation in a table from `table`."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from unhiss.gain.table import Design, build
from unhiss.gain.weight import Model
from unhiss.kernels.maths import clip, exp, larger, log
from unhiss.native import Floats, Ints, State, floats, inline, kernel
from unhiss.native.primitives import sqrt
from unhiss.stage.chain import Stage
from unhiss.stage.frame import MAX_SNR, MIN_SNR, Frame


class Grid(State):
    """Maps a coordinate to a position along one axis of the table."""

    start: float
    scale: float
    last: float
    stride: int  # 0 for an axis of one point


class Lookup(State):
    table: Floats
    snr: Grid
    count: Grid
    precision: Grid
    centre: Grid
    root: Grid
    uses_q: float
    uses_observation: float
    result: Floats
    # Per bin: the cell's first corner, and the fractions of a step along four axes.
    corner: Ints
    along_snr: Floats
    along_precision: Floats
    along_centre: Floats
    along_root: Floats
    log_gain: Floats


def lookup_stage(design: Design, model: Model, result: Floats) -> Stage:
    """A stage that writes the tabulated mean for each bin into `result`."""
    snr, count, precision, centre, root = _grids(design)
    bins = len(result)
    state = Lookup(
        table=build(design),
        snr=snr,
        count=count,
        precision=precision,
        centre=centre,
        root=root,
        uses_q=model.uses_q,
        uses_observation=model.uses_observation,
        result=result,
        corner=np.zeros(bins, np.int32),
        along_snr=floats(bins),
        along_precision=floats(bins),
        along_centre=floats(bins),
        along_root=floats(bins),
        log_gain=floats(bins),
    )
    return Stage(look_up, state)


class _Stateless(State):
    unused: int = 0


def centre_on_estimate() -> Stage:
    """For the models of section IV, whose prior is the speech PSD estimate itself."""
    return Stage(centre, _Stateless())


@kernel
def centre(state: _Stateless, frame: Frame) -> None:
    for k in range(frame.bins):
        frame.prior_mean[k] = log(clip(frame.speech_psd[k] / frame.noise_psd[k], MIN_SNR, MAX_SNR))


@lru_cache(maxsize=16)
def _grids(design: Design) -> list[Grid]:
    return [
        Grid(
            start=axis.start,
            scale=axis.scale,
            last=max(axis.size - 1.001, 0),
            stride=stride // 4 if axis.size > 1 else 0,
        )
        for axis, stride in zip(design.axes, build(design).strides, strict=True)
    ]


@inline
def _locate(grid: Grid, coordinate: Any) -> tuple[Any, Any]:
    """The offset in the table of the point under `coordinate`, and the fraction beyond it."""
    position = clip((coordinate - grid.start) * grid.scale, 0.0, grid.last)
    index = np.int32(position)
    return np.int32(index * np.int32(grid.stride)), position - np.float32(index)


@inline
def _bilinear(plane: Floats, next_row: Floats, at: Any, across: Any, down: Any) -> Any:
    upper = plane[at] + across * (plane[1:][at] - plane[at])
    lower = next_row[at] + across * (next_row[1:][at] - next_row[at])
    return upper + down * (lower - upper)


@kernel
def look_up(state: Lookup, frame: Frame) -> None:
    q = state.uses_q * frame.q[0]
    count = larger(q + state.uses_observation, 1e-3)
    q_share, own_share = q / count, state.uses_observation / count
    for k in range(frame.bins):
        excess = (q_share * frame.speech_psd[k] + own_share * frame.power[k]) / frame.noise_psd[k]
        column, state.along_root[k] = _locate(state.root, 1.0 / sqrt(1.0 + q_share + excess))
        state.corner[k] = column
    for k in range(frame.bins):
        row, state.along_centre[k] = _locate(state.centre, frame.prior_mean[k])
        sheet, state.along_precision[k] = _locate(state.precision, 1.0 / frame.prior_spread[k])
        state.corner[k] += row + sheet
        state.log_gain[k] = 0.0
    if state.snr.stride:
        for k in range(frame.bins):
            snr = clip(frame.power[k] / frame.noise_psd[k], MIN_SNR, MAX_SNR)
            volume, state.along_snr[k] = _locate(state.snr, log(snr))
            state.corner[k] += volume
            state.log_gain[k] = 0.5 * log(1.0 + 1.0 / snr)

    # Bilinear in the two fast axes, at each corner of those slow axes that have several points.
    first, along_count = _locate(state.count, log(count))
    for i in range(2 if state.snr.stride else 1):
        for j in range(2 if along_count > 0.0 else 1):
            for n in range(2 if state.precision.stride else 1):
                offset = i * state.snr.stride + j * state.count.stride + n * state.precision.stride
                plane = state.table[first + offset :]
                next_row = plane[state.centre.stride :]
                share = along_count if j else 1.0 - along_count
                snr_side, precision_side = np.float32(1 - i), np.float32(1 - n)
                for k in range(frame.bins):
                    weight = (snr_side - state.along_snr[k]) * (
                        precision_side - state.along_precision[k]
                    )
                    value = _bilinear(
                        plane, next_row, state.corner[k], state.along_root[k], state.along_centre[k]
                    )
                    state.log_gain[k] += share * abs(weight) * value
    for k in range(frame.bins):
        state.result[k] = exp(state.log_gain[k])
