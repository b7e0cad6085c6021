"""Stages, and the table of function pointers through which the engine calls them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from unhiss.kernels.maths import copy
from unhiss.native import Addresses, Floats, State, Variable, inline, kernel, loader
from unhiss.native.primitives import call
from unhiss.stage.frame import SILENCE, Frame


class Stage(NamedTuple):
    """One step of Algorithm 1: a kernel `step(state, frame)` and the state that it carries."""

    step: Callable[..., None]
    state: State

    @property
    def addresses(self) -> tuple[int, int]:
        return loader.address(self.step), self.state.address


def link(stages: Sequence[Any]) -> Addresses:
    """The table that `run_stages` walks. The caller keeps `stages` alive."""
    loader.load(stage.step for stage in stages if isinstance(stage, Stage))
    return np.array([stage.addresses for stage in stages], np.int64).reshape(-1, 2)


@inline
def run_stages(table: Addresses, first: int, count: int, frame_address: int) -> None:
    for i in range(first, first + count):
        call(table[2 * i], table[2 * i + 1], frame_address)


class Tap(State):
    """Copies one row a frame between an array that the stages use and a (frames, size) matrix."""

    live: Floats
    rows: Floats
    size: int
    feeds: int
    row: Variable[int] = 0


@kernel
def move_row(tap: Tap, frame: Frame) -> None:
    row = tap.rows[tap.row * tap.size :]
    source, target = (row, tap.live) if tap.feeds else (tap.live, row)
    copy(source, target, tap.size)
    tap.row += 1


def tap(live: Floats, rows: Floats, *, feeds: bool = False) -> Stage:
    """A stage that records `live` into `rows`, or feeds it from them. `rows` must not run out."""
    return Stage(move_row, Tap(live=live, rows=rows, size=live.size, feeds=feeds))


class _Replay(State):
    table: Addresses
    feeds: int
    stages: int
    taps: int
    frames: int
    frame: Frame
    frame_address: int


@kernel
def repeat(job: _Replay) -> int:
    for _ in range(job.frames):
        run_stages(job.table, 0, job.feeds, job.frame_address)
        audible = 0
        for k in range(job.frame.bins):
            audible |= job.frame.power[k] > SILENCE
        run_stages(job.table, job.feeds, audible * job.stages, job.frame_address)
        run_stages(job.table, job.feeds + job.stages, job.taps, job.frame_address)
    return 0


def replay(
    stages: Sequence[Stage], frame: Frame, inputs: Mapping[str, Any], outputs: Sequence[Floats]
) -> list[Floats]:
    """Run `stages` without audio: feed the frame's fields from matrices, and record `outputs`."""
    frames = len(next(iter(inputs.values())))
    feeds = []
    for name, matrix in inputs.items():
        live = getattr(frame, name)
        rows = np.ascontiguousarray(np.broadcast_to(matrix, (frames, live.size)), np.float32)
        feeds.append(tap(live, rows, feeds=True))
    results = [np.empty((frames, live.size), np.float32) for live in outputs]
    program = [*feeds, *stages, *map(tap, outputs, results)]
    job = _Replay(
        table=link(program),
        feeds=len(feeds),
        stages=len(stages),
        taps=len(outputs),
        frames=frames,
        frame=frame,
        frame_address=frame.address,
    )
    loader.entry(repeat)(job.address)
    return results
