"""Dense layers for one frame at a time. BLAS would cost more in calls than in arithmetic.

Sums run in a fixed order, so the result cannot depend on how audio was split into blocks.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from unhiss.native.kernel import inline, kernel
from unhiss.native.primitives import WIDE, load_wide, store
from unhiss.native.state import Floats, State, floats

TALL = 8  # rows that share a pass over the weights
BROAD = 16  # outputs come in multiples of this on every processor, and of four times it in one row


class Dense(State):
    """y = x·W + b, for one row or a multiple of eight."""

    rows: int
    inputs: int
    outputs: int
    weights: Floats  # in strips of columns, each read from its first input to its last
    input_step: int  # between a column's weights
    column_step: int  # a strip starts at its first column times this
    bias: Floats  # one row for each row of x


def dense(weight: Any, bias: Any, rows: int) -> Dense:
    """A layer from an (outputs, inputs) matrix and a bias that broadcasts to (rows, outputs)."""
    outputs, inputs = weight.shape
    vectors = 4 if rows == 1 else 1
    strips = floats(weight.reshape(-1, vectors * WIDE, inputs).transpose(0, 2, 1))
    return _layer(strips, vectors * WIDE, inputs, floats(np.broadcast_to(bias, (rows, outputs))))


def product(right: Floats, bias: Floats) -> Dense:
    """A layer whose W and b are these (inputs, outputs) and (rows, outputs) arrays themselves.

    With weights as x and data as W, the vectors run across the data's columns.
    """
    return _layer(right, right.shape[1], 1, bias)


def _layer(weights: Floats, input_step: int, column_step: int, bias: Floats) -> Dense:
    rows, outputs = bias.shape
    if outputs % (4 * BROAD if rows == 1 else BROAD) or (rows > 1 and rows % TALL):
        raise ValueError(f"a layer of {rows} × {outputs} outputs does not divide into vectors")
    return Dense(
        rows=rows,
        inputs=weights.size // outputs,
        outputs=outputs,
        weights=weights,
        input_step=input_step,
        column_step=column_step,
        bias=bias,
    )


@inline
def _load_eight(array: Floats, step: int) -> Any:
    return (
        load_wide(array, 0),
        load_wide(array, step),
        load_wide(array, 2 * step),
        load_wide(array, 3 * step),
        load_wide(array, 4 * step),
        load_wide(array, 5 * step),
        load_wide(array, 6 * step),
        load_wide(array, 7 * step),
    )


@inline
def _store_eight(array: Floats, step: int, vectors: Any) -> None:
    for i in range(8):
        store(array, i * step, vectors[i])


@kernel
def apply(layer: Dense, x: Floats, y: Floats) -> None:
    """Several running sums at a time keep the multiply-add units busy."""
    size, outputs, step = layer.inputs, layer.outputs, layer.input_step
    if layer.rows == 1:
        for column in range(0, outputs, 4 * WIDE):
            w = layer.bias[column:]
            a, b = load_wide(w, 0), load_wide(w, WIDE)
            c, d = load_wide(w, 2 * WIDE), load_wide(w, 3 * WIDE)
            for i in range(size):
                w = layer.weights[column * layer.column_step + i * step :]
                a, b = a + x[i] * load_wide(w, 0), b + x[i] * load_wide(w, WIDE)
                c, d = c + x[i] * load_wide(w, 2 * WIDE), d + x[i] * load_wide(w, 3 * WIDE)
            for n, sums in enumerate((a, b, c, d)):
                store(y, column + n * WIDE, sums)
        return
    for column in range(0, outputs, WIDE):
        strip = layer.weights[column * layer.column_step :]
        for row in range(0, layer.rows, TALL):
            a, b, c, d, e, f, g, h = _load_eight(layer.bias[row * outputs + column :], outputs)
            for i in range(size):
                v, u = load_wide(strip, i * step), x[row * size + i :]
                a, b, c, d = a + v * u[0], b + v * u[size], c + v * u[2 * size], d + v * u[3 * size]
                e, f = e + v * u[4 * size], f + v * u[5 * size]
                g, h = g + v * u[6 * size], h + v * u[7 * size]
            _store_eight(y[row * outputs + column :], outputs, (a, b, c, d, e, f, g, h))
