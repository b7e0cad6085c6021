"""The network's view of each frame, from a stream that runs it anyway or from one of its own."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unhiss.engine.pipeline import Pipeline
from unhiss.engine.split import COLUMNS, Split, split
from unhiss.framing import Framing
from unhiss.prior import LearnedPrior, file
from unhiss.settings import OPTIONS, PRESETS, Settings
from unhiss.stage.chain import Stage
from unhiss.stage.frame import Frame
from unhiss.stream import PIECE_FRAMES, Stream

_SETTINGS = PRESETS["learned"]


def hears_alike(settings: Settings) -> bool:
    """Whether a stream with `settings` sees each frame just as a `Listener` would on its own."""
    pairs = [(getattr(settings, n), getattr(_SETTINGS, n)) for n in OPTIONS if n != "reduction_db"]
    return all(a is b or (isinstance(a, str | int | float) and a == b) for a, b in pairs)


@cache
def _without_filter() -> LearnedPrior:
    """`learned`, but for its complex filter, which takes a third of the time and changes no row."""
    arrays = file.read(file.DATA / "learned.npz")[2]
    return LearnedPrior(arrays | {"filter.taps.weight": 0 * arrays["filter.taps.weight"]})


class Listener:
    """Gives the rows of `unhiss.engine.split.Split`, with the channels merged.

    A `stream` is restarted, and must be given each block just after `hear`, and then be drained.
    """

    def __init__(self, framing: Framing, channels: int, stream: Stream | None = None) -> None:
        self._framing = framing
        self._splits: list[Split] = []
        self._own = None
        if stream is None:
            pipeline = Pipeline(_SETTINGS, framing, _without_filter(), None)
            self._own = Stream.of(pipeline, channels, self._watch)
            self._own.bypass = True  # Its output is not needed.
        else:
            stream.observe(self._watch)
        self._make_room(0)

    def hear(self, block: NDArray[Any]) -> NDArray[np.float32]:
        """Take (frames, channels) of checked floats, and return the rows of earlier blocks."""
        rows = self._take()
        self._make_room(len(block))
        if self._own:
            for start in range(0, len(block), PIECE_FRAMES):  # so that no long output is made
                self._own.process(block[start : start + PIECE_FRAMES])
        return rows

    def finish(self) -> NDArray[np.float32]:
        """The remaining rows."""
        if self._own:
            self._own.drain()
        return self._take()

    def _watch(self, frame: Frame) -> tuple[dict[Any, Any], list[Stage]]:
        self._splits.append(Split(rows=np.empty((0, COLUMNS), np.float32)))
        return {}, [Stage(split, self._splits[-1])]

    def _make_room(self, samples: int) -> None:
        needed = (samples + self._framing.delay) // self._framing.hop + 1
        for state in self._splits:
            if len(state.rows) < needed:
                state.rows = np.empty((needed, COLUMNS), np.float32)

    def _take(self) -> NDArray[np.float32]:
        each = np.array([state.rows[: state.row] for state in self._splits])
        for state in self._splits:
            state.row = 0
        rows: NDArray[np.float32] = each.mean(axis=0)
        rows[:, -1] = each[..., -1].max(axis=0)
        return rows
