"""Deals the steps out in pieces, to run the network on each, on several cores.

The forward LSTMs carry their state from piece to piece. The backward ones start half a second
beyond the end of each.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from unhiss.cores import cores
from unhiss.engine.pipeline import Pipeline
from unhiss.foresight.forecast import forecast
from unhiss.foresight.steps import Forecast, Heard, Step
from unhiss.prior.studio.network import StudioPrior
from unhiss.prior.studio.piece import Piece, Relay
from unhiss.prior.studio.topology import PATCH

PIECE_STEPS = 10
_MARGIN_FRAMES = 32
# Each holds a piece in memory, and more would mostly wait for the two passes through the engine.
_MOST_WORKERS = 3
_LEAD = PATCH.frames - PATCH.ahead - 1  # frames before a piece that the complex filter needs
Task = Callable[[], list[Forecast]]  # gives one lane's forecast for each step of a piece


def with_forecasts(
    pipeline: Pipeline, steps: Iterable[Step[Heard]], jobs: int | None
) -> Iterator[Step[Forecast]]:
    workers = min(jobs or cores(), _MOST_WORKERS)
    lanes: list[_Lane] = []
    waiting: deque[tuple[list[Any], list[Task]]] = deque()
    with ExitStack() as stack:
        pool = None
        for piece, margin in _pieces(steps):
            lanes = lanes or [_Lane(pipeline) for _ in piece[0].lanes]
            tasks = [
                lane.task([step.lanes[n] for step in piece], [step.lanes[n] for step in margin])
                for n, lane in enumerate(lanes)
            ]
            if workers > 1 and margin:  # a recording of one piece starts no thread
                pool = pool or stack.enter_context(ThreadPoolExecutor(workers))
            if pool:
                tasks = [pool.submit(task).result for task in tasks]
            waiting.append(([step.block for step in piece], tasks))
            piece.clear()
            if len(waiting) > ((workers + 1) // len(lanes) if pool else 0):
                yield from _finished(*waiting.popleft())
        while waiting:
            yield from _finished(*waiting.popleft())


def _pieces(steps: Iterable[Step[Heard]]) -> Iterator[tuple[list[Any], list[Any]]]:
    """Each piece, and the step after it. The last is longer rather than followed by a stub."""
    held = []
    for step in steps:
        held.append(step)
        if len(held) > PIECE_STEPS + 2:
            piece, held = held[:PIECE_STEPS], held[PIECE_STEPS:]
            yield piece, held[:1]
    yield held, []


def _finished(blocks: list[Any], tasks: list[Task]) -> Iterator[Step[Forecast]]:
    for block, *forecasts in zip(blocks, *(task() for task in tasks), strict=True):
        yield Step(block, forecasts)


class _Lane:
    """What passes from each of a lane's pieces to the next."""

    def __init__(self, pipeline: Pipeline) -> None:
        assert isinstance(pipeline.prior, StudioPrior)
        self._pipeline, self._weights = pipeline, pipeline.prior.weights
        self._lead: list[Heard] = []
        self._relay: Relay = {}

    def task(self, own: list[Heard], margin: list[Heard]) -> Task:
        if not any(len(each.power) for each in own):
            return lambda: [Forecast(*np.zeros((len(Forecast._fields), 0), np.float32))] * len(own)
        parts, tail = [*self._lead, *own], slice(-_LEAD, None)
        edges = np.cumsum(
            [sum(len(each.power) for each in self._lead), *(len(each.power) for each in own)]
        )
        self._lead = [_rows(_joined([_rows(each, tail) for each in parts]), tail)]
        parts += [_rows(each, slice(_MARGIN_FRAMES)) for each in margin]
        before, self._relay = self._relay, {name: Future() for name in self._weights.carried}
        piece = Piece(self._weights, before, self._relay, handover=max(int(edges[-1]) - _LEAD, 0))
        return partial(self._run, piece, self._relay, parts, edges)

    def _run(self, piece: Piece, relay: Relay, parts: list[Heard], edges: Any) -> list[Forecast]:
        try:
            heard = _joined(parts)
            parts.clear()
            whole = forecast(self._pipeline, self._weights, piece, heard)
        finally:  # After a failure, the next piece must not wait for ever.
            for future in relay.values():
                future.cancel()
        spans = map(slice, edges[:-1], edges[1:])
        return [Forecast(*(rows[span].copy() for rows in whole)) for span in spans]


def _rows(heard: Heard, span: slice) -> Heard:
    return Heard(*(rows[span] for rows in heard))


def _joined(parts: list[Heard]) -> Heard:
    return Heard(*map(np.concatenate, zip(*parts, strict=True)))
