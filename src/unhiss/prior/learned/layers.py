"""The layers that the network's parts share."""

from __future__ import annotations

from unhiss.kernels.maths import larger, sigmoid, tanh
from unhiss.kernels.matrix import Dense, apply
from unhiss.native import Floats, State, floats, inline, kernel
from unhiss.native.primitives import WIDE, load_wide, store


class Memory(State):
    size: int
    joined: Floats  # per row: the input, then the hidden state
    cell: Floats


def new_memory(gates: Dense) -> Memory:
    size = gates.outputs // 4
    joined, cell = floats(gates.rows * gates.inputs), floats(gates.rows * size)
    return Memory(size=size, joined=joined, cell=cell)


@kernel
def rectified(layer: Dense, x: Floats, y: Floats) -> None:
    apply(layer, x, y)
    for i in range(layer.rows * layer.outputs):
        y[i] = larger(y[i], 0.0)


@inline
def add(source: Floats, target: Floats, size: int) -> None:
    for i in range(0, size, WIDE):
        store(target, i, load_wide(target, i) + load_wide(source, i))


@kernel
def step_lstm(gates: Dense, memory: Memory, x: Floats, stride: int, work: Floats) -> None:
    """Take one step. The rows of `x` lie `stride` apart."""
    size, width = memory.size, gates.inputs - memory.size
    for row in range(gates.rows):
        for i in range(0, width, WIDE):
            store(memory.joined, row * gates.inputs + i, load_wide(x, row * stride + i))
    apply(gates, memory.joined, work)
    for row in range(gates.rows):
        for i in range(0, size, WIDE):
            at, sums = row * size + i, work[4 * row * size + i :]
            admit, keep = sigmoid(load_wide(sums, 0)), sigmoid(load_wide(sums, size))
            cell = keep * load_wide(memory.cell, at) + admit * tanh(load_wide(sums, 2 * size))
            store(memory.cell, at, cell)
            hidden = sigmoid(load_wide(sums, 3 * size)) * tanh(cell)
            store(memory.joined, row * gates.inputs + width + i, hidden)


@kernel
def add_lstm(gates: Dense, memory: Memory, x: Floats, work: Floats) -> None:
    """Step the LSTM on `x`, and add its output to `x`."""
    size = memory.size
    step_lstm(gates, memory, x, size, work)
    for row in range(gates.rows):
        add(memory.joined[(2 * row + 1) * size :], x[row * size :], size)
