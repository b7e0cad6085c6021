"""The stages of the stream that cleans, which are told the network's result for each frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from unhiss.engine.pipeline import Pipeline
from unhiss.foresight.overview import Overview
from unhiss.kernels.maths import copy, larger
from unhiss.native import Addresses, Floats, State, floats, kernel
from unhiss.options import pipeline_for
from unhiss.prior.learned.bins import bins_stage
from unhiss.prior.learned.complex_filter import addition_stage
from unhiss.prior.learned.shape import ALL_BANDS, FILTER_BINS, OUTPUTS, SPREADS
from unhiss.prior.method import PriorStages
from unhiss.stage.chain import Stage, link, run_stages, tap
from unhiss.stage.frame import Frame, new_frame

T = TypeVar("T")
# With the recording's own steady noise as the noise PSD, these options leave music whole.
STEADY_ONLY = {"preset": "classic", "prior": None, "keep": None}


@dataclass
class Step(Generic[T]):
    block: Any  # samples, or None for the silence that drains the stream
    lanes: list[T]


class Forecast(NamedTuple):
    """A row for each frame of one lane that is not digital silence. The first five are fed."""

    outputs: Any
    log_snr: Any
    added: Any  # by the complex filter
    presence: Any
    kept: Any  # from 0 to 1: how far only the steady noise is to go
    music: Any  # its share of the power
    power: Any  # by band up to 8 kHz, over the recording's loud level


class Linked(Pipeline):
    """Another pipeline's stages, for these lanes."""

    def __init__(self, pipeline: Pipeline, lanes: list[range]) -> None:
        super().__init__(pipeline.settings, pipeline.framing, pipeline.prior, pipeline.noise_psd)
        self._lanes = lanes

    def lanes(self, channels: int) -> list[range]:
        return self._lanes


class Informed(Linked):
    def __init__(self, pipeline: Pipeline, lanes: list[range], overview: Overview) -> None:
        super().__init__(pipeline, lanes)
        self._overview = overview
        self._feeds: dict[range, list[Any]] = {}
        self._keepers: dict[range, Keeper] = {}
        self._alive: list[Any] = []

    def fed(self, steps: Iterable[Step[Forecast]]) -> Iterator[Any]:
        """Each step's block, once the stages have its forecast."""
        for step in steps:
            for lane, forecast in zip(self._lanes, step.lanes, strict=True):
                for feed, rows in zip(self._feeds[lane], forecast, strict=False):
                    feed.rows, feed.row = rows, 0
                if forecast.kept.any() and not self._keepers[lane].stages:
                    self._equip(lane)
            if step.block is not None:
                yield step.block

    def _prior_stages(self, frame: Frame, channels: range) -> PriorStages:
        outputs, log_snr = floats(OUTPUTS * ALL_BANDS), floats(ALL_BANDS)
        added, kept = floats(2 * frame.channels * FILTER_BINS), floats(1)
        feeds = [tap(x, x, feeds=True) for x in (outputs, log_snr, added, frame.presence, kept)]
        self._feeds[channels] = [stage.state for stage in feeds]
        keeper = self._keepers[channels] = Keeper(kept=kept, frame=frame, table=link([]))
        early = [*feeds, bins_stage(self.framing, log_snr, outputs)]
        return PriorStages(SPREADS, early, after_gain=[Stage(keep, keeper), addition_stage(added)])

    @cached_property
    def _steady(self) -> Pipeline:
        psd = self._overview.steady_psd() if self.noise_psd is None else self.noise_psd
        return pipeline_for(self.framing.rate, len(psd.T), {**STEADY_ONLY, "noise_psd": psd})

    def _equip(self, lane: range) -> None:
        """Most recordings hold no music, and never need this."""
        keeper, frame = self._keepers[lane], new_frame(self.framing.bins)
        stages = self._steady.stages(frame, lane, {})
        self._alive += stages
        keeper.frame, keeper.frame_address = frame, frame.address
        keeper.table, keeper.stages = link(stages), len(stages)
        keeper.least_gain = 10 ** (-self._steady.settings.reduction_db / 20)


class Keeper(State):
    """Moves the gain towards that of a second estimator, which knows only the steady noise."""

    kept: Floats
    frame: Frame
    table: Addresses
    frame_address: int = 0
    stages: int = 0
    least_gain: float = 0


@kernel
def keep(state: Keeper, frame: Frame) -> None:
    if state.kept[0] > 0.0:
        copy(frame.power, state.frame.power, frame.bins)
        run_stages(state.table, 0, state.stages, state.frame_address)
        for k in range(frame.bins):
            gain = larger(state.frame.gain[k], state.least_gain)
            frame.gain[k] += state.kept[0] * (gain - frame.gain[k])
