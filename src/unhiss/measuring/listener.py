"""The network's view of each frame, from a stream that runs it anyway or from lanes of its own."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unhiss.engine import lane as lanes
from unhiss.engine.split import COLUMNS, Split, split
from unhiss.framing import Framing
from unhiss.native import loader
from unhiss.noise import tracker
from unhiss.prior import load
from unhiss.settings import OPTIONS, PRESETS, Settings
from unhiss.stage.chain import Stage, link
from unhiss.stage.frame import Frame, new_frame
from unhiss.stream import PIECE_FRAMES, Stream

_SETTINGS = PRESETS["learned"]


def hears_alike(settings: Settings) -> bool:
    """Whether a stream with `settings` sees each frame just as a `Listener` would on its own."""
    pairs = [(getattr(settings, n), getattr(_SETTINGS, n)) for n in OPTIONS if n != "reduction_db"]
    return all(a is b or (isinstance(a, str | int | float) and a == b) for a, b in pairs)


class Listener:
    """Gives the rows of `unhiss.engine.split.Split`, with the channels merged.

    A `stream` is restarted, and must be given each block just after `hear`, and then be drained.
    Without one, the engine is run as far as the network: no gain is looked up, and no filter runs.
    """

    def __init__(self, framing: Framing, channels: int, stream: Stream | None = None) -> None:
        self._framing, self._channels = framing, channels
        self._splits: list[Split] = []
        self._stages: list[Stage] = []  # keeps alive what the lanes' tables point to
        self._lanes: list[lanes.Lane] = []
        if stream:
            stream.observe(lambda frame: ({}, [self._new_split()]))
        else:
            self._block = lanes.Block(samples=np.zeros(PIECE_FRAMES * channels), channels=channels)
            self._block.gain_floor = 1.0
            self._lanes = [self._new_lane(new_frame(framing.bins), c) for c in range(channels)]
        self._make_room(0)

    def hear(self, block: NDArray[Any]) -> NDArray[np.float32]:
        """Take (frames, channels) of checked floats, and return the rows of earlier blocks."""
        rows = self._take()
        self._make_room(len(block))
        self._run(block)
        return rows

    def finish(self) -> NDArray[np.float32]:
        """The remaining rows."""
        self._run(np.zeros((self._framing.delay, self._channels)))
        return self._take()

    def _new_split(self) -> Stage:
        self._splits.append(Split(rows=np.empty((0, COLUMNS), np.float32)))
        return Stage(split, self._splits[-1])

    def _new_lane(self, frame: Frame, channel: int) -> lanes.Lane:
        framing, prior = self._framing, load(_SETTINGS.prior)
        noise = tracker(_SETTINGS.noise_tracker, framing, _SETTINGS.tuning)
        stages = [noise, *prior.stages(_SETTINGS, framing, frame).early, self._new_split()]
        self._stages += stages
        own, centres = range(channel, channel + 1), prior.removes_offset(_SETTINGS)
        table = link(stages)
        return lanes.new_lane(framing, self._block, own, frame, table, len(stages) - 1, centres)

    def _make_room(self, samples: int) -> None:
        needed = (samples + self._framing.delay) // self._framing.hop + 1
        for state in self._splits:
            if len(state.rows) < needed:
                state.rows = np.empty((needed, COLUMNS), np.float32)

    def _run(self, block: NDArray[Any]) -> None:
        for start in range(0, len(block) if self._lanes else 0, PIECE_FRAMES):
            piece = block[start : start + PIECE_FRAMES]
            self._block.frames = len(piece)
            self._block.samples[: piece.size] = piece.ravel()
            for lane in self._lanes:
                loader.entry(lanes.process)(lane.address)

    def _take(self) -> NDArray[np.float32]:
        each = np.array([state.rows[: state.row] for state in self._splits])
        for state in self._splits:
            state.row = 0
        rows: NDArray[np.float32] = each.mean(axis=0)
        rows[:, -1] = each[..., -1].max(axis=0)
        return rows
