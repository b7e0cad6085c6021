"""The network's view of each frame, from a stream that runs it anyway or from one of its own."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unhiss.engine.split import COLUMNS, Split, split
from unhiss.framing import Framing
from unhiss.native import floats
from unhiss.settings import OPTIONS, PRESETS, Settings
from unhiss.stage.chain import Stage
from unhiss.stage.frame import Frame
from unhiss.stream import Stream

_SETTINGS = PRESETS["learned"]


def hears_alike(settings: Settings) -> bool:
    """Whether a stream with `settings` sees each frame just as a `Listener` would on its own."""
    pairs = [(getattr(settings, n), getattr(_SETTINGS, n)) for n in OPTIONS if n != "reduction_db"]
    return all(a is b or (isinstance(a, str | int | float) and a == b) for a, b in pairs)


class Listener:
    """Gives the rows of `unhiss.engine.split.Split`, with the channels merged.

    A `stream` is restarted, and must be given each block just after `hear`, and then be drained.
    """

    def __init__(self, framing: Framing, channels: int, stream: Stream | None = None) -> None:
        self._framing = framing
        self._splits: list[Split] = []
        self._own = None
        if stream is None:
            stream = self._own = Stream(framing.rate, channels, preset=_SETTINGS.preset)
            stream.bypass = True  # Its output is not needed.
        stream.observe(lambda frame: ({}, [self._new_split(frame)]))
        self._make_room(0)

    def hear(self, block: NDArray[Any]) -> NDArray[np.float32]:
        """Take (frames, channels) of checked floats, and return the rows of earlier blocks."""
        rows = self._take()
        self._make_room(len(block))
        if self._own:
            self._own.process(block)
        return rows

    def finish(self) -> NDArray[np.float32]:
        """The remaining rows."""
        if self._own:
            self._own.drain()
        return self._take()

    def _new_split(self, frame: Frame) -> Stage:
        self._splits.append(Split(kept=floats(frame.bins), rows=np.empty((0, COLUMNS), np.float32)))
        return Stage(split, self._splits[-1])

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
