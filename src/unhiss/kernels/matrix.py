"""Dense layers for one frame at a time. BLAS would cost more in calls than in arithmetic.

Sums run in a fixed order, so the result cannot depend on how audio was split into blocks.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from unhiss.native.kernel import inline, kernel
from unhiss.native.primitives import WIDE, load_shorts, load_wide, store
from unhiss.native.state import Floats, Shorts, State, floats

TALL = 8  # rows that share a pass over the weights
BROAD = 16  # outputs come in multiples of this on every processor, and of four times it in one row
_BROAD_STRIP = 4 * WIDE
_HAS_REGISTERS = WIDE == 16  # for the sums of two strips at once


class Dense(State):
    """y = x·W + b, for one row or a multiple of eight."""

    rows: int
    inputs: int
    outputs: int
    bias: Floats  # one row for each row of x
    # W is held in strips of columns, each read from its first input to its last.
    weights: Floats
    input_step: int = 0  # between a column's weights
    column_step: int = 0  # a strip starts at its first column times this
    # A single row uses each weight once, so memory is its limit. Its W has 16 bits.
    shorts: Shorts
    unit: float = 0


def dense(weight: Any, bias: Any, rows: int) -> Dense:
    """A layer from an (outputs, inputs) matrix and a bias that broadcasts to (rows, outputs)."""
    outputs, inputs = weight.shape
    layer = _layer(inputs, floats(np.broadcast_to(bias, (rows, outputs))))
    strips = weight.reshape(-1, _BROAD_STRIP if rows == 1 else WIDE, inputs).transpose(0, 2, 1)
    if rows == 1:
        layer.unit = max(float(np.abs(weight).max()), 1e-20) / 32767
        layer.shorts = floats(weight.size // 2).view(np.int16)
        layer.shorts[:] = np.rint(strips / layer.unit).ravel()
    else:
        layer.weights, layer.input_step, layer.column_step = floats(strips), WIDE, inputs
    return layer


def product(right: Floats, bias: Floats) -> Dense:
    """A layer whose W and b are these (inputs, outputs) and (rows, outputs) arrays themselves.

    With weights as x and data as W, the vectors run across the data's columns.
    """
    layer = _layer(len(right), bias)
    layer.weights, layer.input_step, layer.column_step = right, layer.outputs, 1
    return layer


def _layer(inputs: int, bias: Floats) -> Dense:
    rows, outputs = bias.shape
    if outputs % (4 * BROAD if rows == 1 else BROAD) or (rows > 1 and rows % TALL):
        raise ValueError(f"a layer of {rows} × {outputs} outputs does not divide into vectors")
    nothing: Any = np.zeros(1, np.int16)
    return Dense(rows=rows, inputs=inputs, outputs=outputs, bias=bias, weights=bias, shorts=nothing)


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


@inline
def _add_products(sums: Any, v: Any, u: Floats, size: int) -> Any:
    a, b, c, d, e, f, g, h = sums
    a, b, c, d = a + v * u[0], b + v * u[size], c + v * u[2 * size], d + v * u[3 * size]
    e, f, g, h = e + v * u[4 * size], f + v * u[5 * size], g + v * u[6 * size], h + v * u[7 * size]
    return a, b, c, d, e, f, g, h


@inline
def _apply_to_one_row(layer: Dense, x: Floats, y: Floats) -> None:
    for column in range(0, layer.outputs, _BROAD_STRIP):
        a = b = c = d = 0.0 * load_wide(layer.bias, 0)
        for i in range(layer.inputs):
            w, at = layer.shorts, column * layer.inputs + i * _BROAD_STRIP
            a, b = a + x[i] * load_shorts(w, at), b + x[i] * load_shorts(w, at + WIDE)
            c += x[i] * load_shorts(w, at + 2 * WIDE)
            d += x[i] * load_shorts(w, at + 3 * WIDE)
        for n, sums in enumerate((a, b, c, d)):
            at = column + n * WIDE
            store(y, at, layer.unit * sums + load_wide(layer.bias, at))


@kernel
def apply(layer: Dense, x: Floats, y: Floats) -> None:
    """Several running sums at a time keep the multiply-add units busy."""
    size, outputs, step = layer.inputs, layer.outputs, layer.input_step
    if layer.rows == 1:
        _apply_to_one_row(layer, x, y)
        return
    paired = outputs - outputs % (2 * WIDE) if _HAS_REGISTERS else 0
    for column in range(0, paired, 2 * WIDE):
        strip = layer.weights[column * layer.column_step :]
        other = strip[WIDE * layer.column_step :]
        for row in range(0, layer.rows, TALL):
            at = row * outputs + column
            left = _load_eight(layer.bias[at:], outputs)
            right = _load_eight(layer.bias[at + WIDE :], outputs)
            for i in range(size):
                u = x[row * size + i :]
                left = _add_products(left, load_wide(strip, i * step), u, size)
                right = _add_products(right, load_wide(other, i * step), u, size)
            _store_eight(y[at:], outputs, left)
            _store_eight(y[at + WIDE :], outputs, right)
    for column in range(paired, outputs, WIDE):
        strip = layer.weights[column * layer.column_step :]
        for row in range(0, layer.rows, TALL):
            sums = _load_eight(layer.bias[row * outputs + column :], outputs)
            for i in range(size):
                sums = _add_products(sums, load_wide(strip, i * step), x[row * size + i :], size)
            _store_eight(y[row * outputs + column :], outputs, sums)
