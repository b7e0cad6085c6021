"""Chooses the stream for a recording, and what its blocks must pass through first."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from unhiss.engine.pipeline import LinkedPipeline, Pipeline
from unhiss.errors import InputError
from unhiss.foresight.hearing import hear
from unhiss.foresight.informed import STEADY_ONLY, Informed
from unhiss.foresight.kernels import KERNELS
from unhiss.foresight.music import with_jingles_kept
from unhiss.foresight.overview import Overview, in_lengths
from unhiss.foresight.pieces import with_forecasts
from unhiss.foresight.steps import STEP_FRAMES
from unhiss.native import loader
from unhiss.options import pipeline_for
from unhiss.samples import check_samples, check_width
from unhiss.settings import check_format
from unhiss.stream import Stream

Blocks = Iterable[Any]
_OPENING_SECONDS = 60  # surveyed of a recording that can be read only once


def stream_for(
    rate: int,
    channels: int,
    blocks: Blocks,
    options: dict[str, Any],
    again: Callable[[], Blocks] | None = None,
    jobs: int | None = None,
) -> tuple[Stream, Blocks]:
    """A stream, and `blocks` as it must be given them: each before the next is asked for.

    It is drained after the last. `again` reads the same recording from its start, and `jobs` is the
    number of cores to use.
    """
    rate, channels = check_format(rate, channels)
    pipeline = pipeline_for(rate, channels, options)
    if not pipeline.prior.looks_ahead:
        return Stream.of(pipeline, channels), blocks
    loader.load(KERNELS)
    steps = in_lengths(_checked(blocks, channels), STEP_FRAMES * pipeline.framing.hop)
    opening = [] if again else _opening(steps, _OPENING_SECONDS * rate)
    overview = Overview(pipeline.framing, channels, again() if again else opening)
    settings, steps = pipeline.settings, chain(_given_away(opening), steps)
    lanes = overview.lanes() if settings.link_channels is None else pipeline.lanes(channels)
    if settings.keep != "music":
        return _informed(pipeline, overview, lanes, steps, jobs)
    steady = pipeline_for(rate, channels, {**options, **STEADY_ONLY})
    if steady.noise_psd is None and options.get("noise_tracker") is None:
        steady.noise_psd = overview.steady_psd()
    return Stream.of(LinkedPipeline(steady, lanes), channels), steps


def _informed(
    pipeline: Pipeline, overview: Overview, lanes: list[range], blocks: Blocks, jobs: int | None
) -> tuple[Stream, Blocks]:
    levels = [overview.levels(lane) for lane in lanes]
    steps = with_forecasts(pipeline, hear(pipeline, lanes, levels, blocks), jobs)
    if pipeline.settings.keep != "voice":
        steps = with_jingles_kept(steps)
    informed = Informed(pipeline, lanes, overview)
    return Stream.of(informed, lanes[-1].stop), informed.fed(steps)


def _checked(blocks: Blocks, channels: int) -> Iterator[Any]:
    forms = set()
    for block in blocks:
        forms.add((block.dtype, block.ndim))
        if len(forms) > 1:
            raise InputError("`studio` joins the blocks, so give all of them one type and layout")
        check_width(block, channels)
        check_samples(block)
        yield block


def _opening(blocks: Iterator[Any], frames: int) -> list[Any]:
    taken = []
    for block in blocks:
        taken.append(block)
        if (frames := frames - len(block)) <= 0:
            break
    return taken


def _given_away(blocks: list[Any]) -> Iterator[Any]:
    while blocks:
        yield blocks.pop(0)
