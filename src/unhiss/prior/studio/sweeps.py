"""Layers that take many frames at once, built on those that take one."""

from __future__ import annotations

from unhiss.kernels.maths import larger
from unhiss.kernels.matrix import Dense, apply
from unhiss.native import Floats, State, kernel
from unhiss.native.primitives import WIDE, load_wide, store
from unhiss.prior.learned.layers import Memory, step_lstm
from unhiss.prior.learned.shape import GROUPS


class Rows(State):
    """y = max(x·W + b + onto, least), for a layer of `GROUPS` rows and an x of at least as many."""

    layer: Dense
    rows: int
    x: Floats
    y: Floats
    onto: Floats
    onto_rows: int  # all of them, or `GROUPS`, which then repeat
    least: float


@kernel
def apply_to_rows(job: Rows) -> int:
    layer = job.layer
    for tile in range(0, job.rows, GROUPS):
        first = min(tile, job.rows - GROUPS)  # the last tile overlaps the one before
        y = job.y[first * layer.outputs :]
        onto = job.onto[(first if job.onto_rows == job.rows else 0) * layer.outputs :]
        apply(layer, job.x[first * layer.inputs :], y)
        for i in range(GROUPS * layer.outputs):
            y[i] = larger(y[i] + onto[i], job.least)
    return 0


class Sweep(State):
    """An LSTM's steps from `first` up or down to `stop`, which it leaves out.

    It runs for each of `tiles` sets of rows, all from the state in `memory` if there is just one
    and otherwise from rest. Strides are those of `x`. `y` is `onto` plus the output.
    """

    gates: Dense
    memory: Memory
    x: Floats
    onto: Floats
    y: Floats
    work: Floats
    first: int
    stop: int
    tiles: int
    step_stride: int
    row_stride: int


@kernel
def sweep(job: Sweep) -> int:
    gates, memory, size = job.gates, job.memory, job.memory.size
    for tile in range(job.tiles):
        if tile:
            for i in range(gates.rows * gates.inputs):
                memory.joined[i] = 0.0
            for i in range(gates.rows * size):
                memory.cell[i] = 0.0
        for taken in range(abs(job.stop - job.first)):
            step = job.first + (taken if job.first < job.stop else -taken)
            start = tile * gates.rows * job.row_stride + step * job.step_stride
            step_lstm(gates, memory, job.x[start:], job.row_stride, job.work)
            for row in range(gates.rows):
                at = start + row * job.row_stride
                hidden = memory.joined[(row + 1) * gates.inputs - size :]
                for i in range(0, size, WIDE):
                    store(job.y, at + i, load_wide(job.onto, at + i) + load_wide(hidden, i))
    return 0
