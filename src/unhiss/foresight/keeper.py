"""The stage that keeps a jingle, by moving the gain towards that of a second estimator."""

from __future__ import annotations

from typing import Any

from unhiss.engine.pipeline import Pipeline
from unhiss.kernels.maths import copy, larger
from unhiss.native import Addresses, Floats, State, kernel
from unhiss.stage.chain import link, run_stages
from unhiss.stage.frame import Frame, new_frame


class Keeper(State):
    kept: Floats  # one value: how far
    frame: Frame
    table: Addresses
    frame_address: int = 0
    stages: int = 0  # none until it is equipped
    least_gain: float = 0


def equip(keeper: Keeper, pipeline: Pipeline, lane: range) -> list[Any]:
    """Give it its estimator. The caller keeps the returned stages alive."""
    frame = new_frame(pipeline.framing.bins)
    stages = pipeline.stages(frame, lane, {})
    keeper.frame, keeper.frame_address = frame, frame.address
    keeper.table, keeper.stages = link(stages), len(stages)
    keeper.least_gain = 10 ** (-pipeline.settings.reduction_db / 20)
    return stages


@kernel
def keep(state: Keeper, frame: Frame) -> None:
    if state.kept[0] > 0.0:
        copy(frame.power, state.frame.power, frame.bins)
        run_stages(state.table, 0, state.stages, state.frame_address)
        for k in range(frame.bins):
            gain = larger(state.frame.gain[k], state.least_gain)
            frame.gain[k] += state.kept[0] * (gain - frame.gain[k])
