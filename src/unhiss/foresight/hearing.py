"""The first pass through the engine, which only takes each frame's features."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from unhiss.engine.pipeline import LinkedPipeline, Pipeline
from unhiss.foresight.steps import LOW_BINS, STEP_FRAMES, Heard, Step
from unhiss.gain.weight import Rule
from unhiss.native import Floats
from unhiss.prior.learned.features import feature_stage
from unhiss.prior.studio.features import Levels, with_levels
from unhiss.stage.chain import tap
from unhiss.stage.frame import Frame
from unhiss.stream import Stream


def hear(
    pipeline: Pipeline, lanes: list[range], levels: list[Levels], blocks: Iterable[Any]
) -> Iterator[Step[Heard]]:
    """A step for each block of at most `STEP_FRAMES`, and one for what draining will add."""
    hearing = _Hearing(pipeline, lanes)
    stream = Stream.of(hearing, lanes[-1].stop)
    stream.bypass = True
    for block in blocks:
        stream.process(block)
        yield Step(block, hearing.take(levels))
    stream.drain()
    yield Step(None, hearing.take(levels))


class _Hearing(LinkedPipeline):
    def __init__(self, pipeline: Pipeline, lanes: list[range]) -> None:
        super().__init__(pipeline, lanes)
        self._taps: list[list[Any]] = []

    def stages(self, frame: Frame, channels: range, extra: dict[Rule, Floats]) -> list[Any]:
        measure, features = feature_stage(self.framing, frame.channels)
        low = frame.power, frame.noise_psd, *frame.spectrum.reshape(-1, frame.gap)
        arrays = features.values, features.power, *(each[:LOW_BINS] for each in low)
        taps = [tap(x, np.empty((STEP_FRAMES, len(x)), np.float32)) for x in arrays]
        self._taps.append([stage.state for stage in taps])
        return [self._noise(frame, channels), measure, *taps]

    def take(self, levels: list[Levels]) -> list[Heard]:
        heard = []
        for taps, whole in zip(self._taps, levels, strict=True):
            values, bands, power, noise_psd, *parts = (each.rows[: each.row] for each in taps)
            features, spectrum = with_levels(values, bands, whole), np.stack(parts, axis=1)
            heard.append(Heard(features, power.copy(), noise_psd.copy(), spectrum))
            for each in taps:
                each.row = 0
        return heard
