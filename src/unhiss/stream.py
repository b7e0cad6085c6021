"""`Stream`: the door to the engine through which arrays, files and live audio all pass."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from unhiss.engine import lane as lanes
from unhiss.engine.pipeline import Pipeline
from unhiss.engine.plugins import Plugin
from unhiss.engine.presence import speech_probability
from unhiss.errors import InputError
from unhiss.framing import Framing
from unhiss.gain.weight import Rule
from unhiss.native import Floats, loader
from unhiss.options import pipeline_for
from unhiss.samples import as_audio, check_samples, check_width, full_scale
from unhiss.settings import check_format, check_reduction
from unhiss.stage.chain import link
from unhiss.stage.frame import Frame, new_frame

PIECE_FRAMES = 8192  # longer blocks go through in pieces that stay in the processor's cache
# For a new lane's frame: further means to look up, and stages to run after every frame.
Watch = Callable[[Frame], tuple[dict[Rule, Floats], list[Any]]]
_REENTERED = "a plug-in may read its own stream, but cannot feed, flush or reset it"


def _nothing(frame: Frame) -> tuple[dict[Rule, Floats], list[Any]]:
    return {}, []


class Stream:
    """Removes noise from audio that arrives in blocks.

    The output is the enhanced input, `delay` samples late, and does not depend on how the input
    was split.

    Parameters
    ----------
    rate : int
        The sample rate, from 8,000 to 192,000 Hz.
    channels : int
        From 1 to 64.
    **options
        Those of `unhiss.enhance`, but the default preset is `learned`, and `studio` is refused.
        `delay_ms`, from 4 to 32, limits the delay.

    Examples
    --------
    >>> import numpy as np
    >>> stream = Stream(16000, delay_ms=8)
    >>> stream.process(np.zeros(160, np.int16)).shape, stream.delay
    ((160,), 127)
    """

    def __init__(self, rate: int, channels: int = 1, **options: Any) -> None:
        rate, channels = check_format(rate, channels)
        self._start(pipeline_for(rate, channels, options), channels, _nothing)

    @classmethod
    def of(cls, pipeline: Pipeline, channels: int, watch: Watch = _nothing) -> Stream:
        """A stream of stages that unhiss's own modules have chosen. It is not for users."""
        stream = cls.__new__(cls)
        stream._start(pipeline, channels, watch)
        return stream

    def _start(self, pipeline: Pipeline, channels: int, watch: Watch) -> None:
        self._pipeline, self._framing, self._channels = pipeline, pipeline.framing, channels
        self._watch = watch
        self._run = loader.entry(lanes.process)
        self._lock = threading.RLock()  # a plug-in may read its own stream
        self._is_running = False
        self._block = lanes.Block(samples=np.zeros(0), channels=self._channels)
        self._reduction_db, self._bypass = float(self._pipeline.settings.reduction_db), False
        self._set_floor()
        self._adopt(np.zeros((0,) if channels == 1 else (0, self._channels), np.float32))
        self.reset()

    @property
    def rate(self) -> int:
        return self._framing.rate

    @property
    def channels(self) -> int:
        return self._channels

    @property
    def framing(self) -> Framing:
        return self._framing

    @property
    def delay(self) -> int:
        """Samples by which the output lags the input. It never changes."""
        return self._framing.delay

    @property
    def reduction_db(self) -> float:
        """The most by which noise is lowered. A new value fades in over one hop."""
        return self._reduction_db

    @reduction_db.setter
    def reduction_db(self, value: float) -> None:
        self._reduction_db = check_reduction(value)
        self._set_floor()

    @property
    def bypass(self) -> bool:
        """While true, the input comes out unchanged, with the same delay. Tracking goes on."""
        return self._bypass

    @bypass.setter
    def bypass(self, value: bool) -> None:
        self._bypass = bool(value)
        self._set_floor()

    @property
    def speech_probability(self) -> float:
        """For the latest frame, from 0 to 1. With several channels it is the highest."""
        with self._lock:
            frames = [lane.frame for lane in self._lanes if not lane.silent]
            each = (speech_probability(self._framing, f.power, f.gain, f.presence) for f in frames)
            return float(max(each, default=0))

    def process(self, block: Any) -> NDArray[Any]:
        """Enhance (frames,) or (frames, channels) of any length, into the same shape and type."""
        with self._lock:
            if self._is_running:
                raise InputError(_REENTERED)
            # Live audio repeats one shape and type, for which everything is already in place.
            if not (
                type(block) is np.ndarray
                and block.dtype is self._dtype
                and block.shape == self._shape
            ):
                block = self._checked(block)
                if len(block) > PIECE_FRAMES:
                    return self._process_long(block)
                self._adopt(block)
            return self._process_piece(block).astype(self._dtype)

    def flush(self) -> NDArray[Any]:
        """The last `delay` samples, shaped and typed as the latest block. Then it resets."""
        tail = self.drain()
        self.reset()
        return tail

    def drain(self) -> NDArray[Any]:
        """`flush` with no reset: it feeds the stream `delay` samples of silence."""
        return self.process(np.zeros((self.delay, *self._shape[1:]), self._dtype))

    def reset(self) -> None:
        """Forget all audio so far. `reduction_db` and `bypass` keep their values."""
        with self._lock:
            if self._is_running:
                raise InputError(_REENTERED)
            self._stages: list[Any] = []  # keeps alive what the lanes' tables point to
            self._lanes = [self._new_lane(each) for each in self._pipeline.lanes(self._channels)]
            self._plugins = [stage for stage in self._stages if isinstance(stage, Plugin)]
            self._addresses = [lane.address for lane in self._lanes]

    def observe(self, watch: Watch) -> None:
        """Start afresh, with what `watch` adds to each lane. `unhiss.analyze` is built on this."""
        self._watch = watch
        self.reset()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a stream cannot be copied or pickled: pass its options and make a new one")

    def _new_lane(self, channels: range) -> lanes.Lane:
        frame = new_frame(self._framing.bins, len(channels))
        extra, observers = self._watch(frame)
        phases = [
            self._pipeline.stages(frame, channels, extra) for _ in range(self._framing.phases)
        ]
        program = [stage for stages in (*phases, observers) for stage in stages]
        self._stages += program
        table, count, centres = link(program), len(phases[0]), self._pipeline.removes_offset
        return lanes.new_lane(self._framing, self._block, channels, frame, table, count, centres)

    def _set_floor(self) -> None:
        self._block.gain_floor = 1.0 if self._bypass else 10 ** (-self._reduction_db / 20)

    def _checked(self, block: Any) -> NDArray[Any]:
        block = as_audio(block)
        check_width(block, self._channels)
        return np.asarray(block)

    def _adopt(self, block: NDArray[Any]) -> None:
        """Set the shared buffer up for blocks of this shape and type."""
        if block.size > len(self._block.samples):
            self._block.samples = np.zeros(block.size)
        self._block.frames, self._block.full_scale = len(block), full_scale(block.dtype)
        self._dtype, self._shape = block.dtype, block.shape
        self._buffer = self._block.samples[: block.size].reshape(block.shape)

    def _process_piece(self, block: NDArray[Any]) -> NDArray[np.float64]:
        self._buffer[...] = block
        try:
            self._is_running = True
            for address in self._addresses:
                if self._run(address):
                    check_samples(block)
        finally:
            self._is_running = False
        if self._plugins and (failed := [p.failures.pop() for p in self._plugins if p.failures]):
            raise failed[0]
        return self._buffer

    def _process_long(self, block: NDArray[Any]) -> NDArray[Any]:
        check_samples(block)  # all of it, before the first piece changes the state
        result = np.empty(block.shape, block.dtype)
        for start in range(0, len(block), PIECE_FRAMES):
            piece = block[start : start + PIECE_FRAMES]
            if piece.shape != self._shape or not start:
                self._adopt(piece)
            result[start : start + PIECE_FRAMES] = self._process_piece(piece)
        return result
