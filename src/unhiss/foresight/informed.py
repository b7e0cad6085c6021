"""The stages of the stream that cleans, which are told the network's result for each frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from unhiss.engine.pipeline import LinkedPipeline, Pipeline
from unhiss.foresight.keeper import Keeper, equip, keep
from unhiss.foresight.overview import Overview
from unhiss.foresight.steps import Forecast, Step
from unhiss.native import floats
from unhiss.options import pipeline_for
from unhiss.prior.learned.bins import bins_stage
from unhiss.prior.learned.complex_filter import addition_stage
from unhiss.prior.learned.shape import ALL_BANDS, FILTER_BINS, OUTPUTS, SPREADS
from unhiss.prior.method import PriorStages
from unhiss.stage.chain import Stage, link, tap
from unhiss.stage.frame import Frame

# With the recording's own steady noise as the noise PSD, these options leave music whole.
STEADY_ONLY = {"preset": "classic", "prior": None, "keep": None}


class Informed(LinkedPipeline):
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
                keeper = self._keepers[lane]
                if forecast.kept.any() and not keeper.stages:  # Most recordings never need it.
                    self._alive += equip(keeper, self._steady, lane)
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
