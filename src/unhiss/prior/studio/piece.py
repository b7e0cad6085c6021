"""Runs the topology on the kernels, for one piece of a recording."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

import numpy as np

from unhiss.kernels.matrix import Dense
from unhiss.native import floats, loader
from unhiss.prior.learned.layers import Memory, new_memory
from unhiss.prior.learned.shape import GROUPS
from unhiss.prior.studio.sweeps import Rows, Sweep, apply_to_rows, sweep
from unhiss.prior.studio.weights import Weights

# The forward LSTMs' states where one piece hands over to the next. As each is a future, the next
# piece can follow a layer behind on another core, and the result is the same on any number.
Relay = Mapping[str, Future[Memory]]
_NO_LIMIT = -3e38


class Piece:
    """The `Layers` of frames that follow `before`, and that hand on `after` at `handover`."""

    xp = np

    def __init__(self, weights: Weights, before: Relay, after: Relay, handover: int) -> None:
        self._layers, self._before, self._after = weights.layers, before, after
        self._handover = handover

    def constant(self, name: str, *shape: int) -> Any:
        return self._layers[name]

    def dense(self, name: str, x: Any, size: int, onto: Any = None, rectify: bool = False) -> Any:
        layer, count = self._layers[name], x[..., 0].size
        rows = max(count, GROUPS)
        y = np.empty((rows, layer.outputs), np.float32)
        onto = np.zeros_like(y[:GROUPS]) if onto is None else _rows(onto, GROUPS)
        job = Rows(
            layer=layer,
            rows=rows,
            x=_rows(x, GROUPS),
            y=y,
            onto=onto,
            onto_rows=len(onto),
            least=0 if rectify else _NO_LIMIT,
        )
        loader.entry(apply_to_rows)(job.address)
        return y[:count, :size].reshape(*x.shape[:-1], size)

    def recur(self, name: str, x: Any, onto: Any, backward: bool = False) -> Any:
        gates, y = self._layers[name], np.empty_like(x)
        job = _sweep(gates, x, onto, y, step_stride=x[0].size, row_stride=x.shape[-1])
        if backward:
            _run(job, len(x) - 1, -1)
            return y
        if self._before:
            job.memory = self._before[name].result()
        _run(job, 0, self._handover)
        reached = job.memory
        job.memory = Memory(
            size=reached.size, joined=floats(reached.joined), cell=floats(reached.cell)
        )
        self._after[name].set_result(reached)
        _run(job, self._handover, len(x))
        return y

    def across(self, name: str, x: Any, size: int) -> Any:
        """Each frame is a row here. The two halves of the output are as wide as the input."""
        y = np.zeros((len(x) + -len(x) % GROUPS, *x.shape[1:]), np.float32)
        padded = y.copy()
        padded[: len(x)] = x
        for gates, at, span in zip(self._layers[name], (0, size), _UP_AND_DOWN, strict=True):
            half = y.ravel()[at:]
            job = _sweep(gates, padded, half, half, step_stride=x.shape[-1], row_stride=x[0].size)
            job.tiles = len(y) // GROUPS
            _run(job, *span)
        return y[: len(x)]


_UP_AND_DOWN = (0, GROUPS), (GROUPS - 1, -1)


def _rows(array: Any, least: int) -> Any:
    """A contiguous matrix, with zeros to make up `least` rows."""
    matrix = np.ascontiguousarray(array, np.float32).reshape(-1, array.shape[-1])
    return matrix if len(matrix) >= least else np.pad(matrix, ((0, least - len(matrix)), (0, 0)))


def _sweep(gates: Dense, x: Any, onto: Any, y: Any, step_stride: int, row_stride: int) -> Sweep:
    return Sweep(
        gates=gates,
        memory=new_memory(gates),
        x=x,
        onto=onto,
        y=y,
        work=floats(gates.rows * gates.outputs),
        first=0,
        stop=0,
        tiles=1,
        step_stride=step_stride,
        row_stride=row_stride,
    )


def _run(job: Sweep, first: int, stop: int) -> None:
    job.first, job.stop = first, stop
    loader.entry(sweep)(job.address)
