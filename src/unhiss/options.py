"""From a user's options to a pipeline. Files that they name are read here, above the maths."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

import numpy as np

from unhiss.engine.pipeline import Pipeline
from unhiss.engine.plugins import PluginPrior
from unhiss.errors import InputError
from unhiss.framing import Framing, framing_for
from unhiss.noise.known import checked_psd, measured_psd
from unhiss.prior import load
from unhiss.prior.method import Prior, UniformPrior
from unhiss.prior.studio.network import CANNOT_STREAM
from unhiss.samples import as_audio, check_samples, full_scale
from unhiss.settings import FRAME_MS, PRESETS, PRIORS, Settings, check_choice, over_preset


def pipeline_for(rate: int, channels: int, options: dict[str, Any]) -> Pipeline:
    settings, prior = _resolved(options)
    framing = framing_for(rate, settings.delay_ms)
    return Pipeline(settings, framing, prior, _known_psd(settings, framing, channels))


def resolve(**options: Any) -> Settings:
    """Check `options` and lay them over their preset. An option set to None keeps its default."""
    return _resolved(options)[0]


def check_live(options: dict[str, Any]) -> None:
    """Raise unless a stream can take `options`."""
    if _resolved(options)[1].looks_ahead:
        raise InputError(CANNOT_STREAM)


def for_whole(options: dict[str, Any]) -> dict[str, Any]:
    """`options` for a recording that is all there: `studio`, unless they ask for something else."""
    is_chosen = any(options.get(name) is not None for name in ("preset", "prior", "delay_ms"))
    return options if is_chosen else {**options, "preset": "studio"}


def _resolved(options: dict[str, Any]) -> tuple[Settings, Prior]:
    wishes = [
        name for name in ("dereverb", "keep") if (x := options.get(name)) is not None and np.any(x)
    ]
    prior = None if options.get("prior") is None else _as_prior(options["prior"])
    # Without a network, the strength of its preset would leave musical noise.
    settings = over_preset(prior.preset if prior else "studio" if wishes else "learned", options)
    prior = prior or _as_prior(settings.prior)
    if wishes and not prior.looks_ahead:
        raise InputError(f"{wishes[0]} needs the network of `studio`: leave out preset and prior")
    if prior.looks_ahead and settings.delay_ms != FRAME_MS:
        raise InputError("`studio`, dereverb and keep look seconds ahead: leave out delay_ms")
    if settings.dereverb and settings.keep == "music":
        raise InputError("keep='music' removes only steady noise, and no echo: choose one")
    if settings.keep == "music" and options.get("reduction_db") is None:  # `classic` does the work
        settings = replace(settings, reduction_db=PRESETS["classic"].reduction_db)
    return settings, prior


def _as_prior(prior: Any) -> Prior:
    """The method that the option `prior` names."""
    if isinstance(prior, Prior):
        return prior
    if callable(prior):
        return PluginPrior(prior)
    if not (isinstance(prior, os.PathLike) or (isinstance(prior, str) and os.path.exists(prior))):
        check_choice("prior", prior, (*PRIORS, "the path of a prior file"))
    return UniformPrior() if prior == "uniform" else load(prior)


def _known_psd(settings: Settings, framing: Framing, channels: int) -> Any:
    """The (bins, channels) PSD that `noise` or `noise_psd` gives, or None."""
    if settings.noise_psd is not None:
        return checked_psd(settings.noise_psd, framing, channels)
    if settings.noise is None:
        return None
    if isinstance(settings.noise, str | os.PathLike):
        from unhiss.files import open_audio  # slow to import, and arrays seldom need it

        with open_audio(settings.noise) as source:
            return measured_psd(source.blocks(), source.rate, framing, channels)
    samples = as_audio(settings.noise)
    check_samples(samples)
    samples, scale = samples[:, None] if samples.ndim == 1 else samples, full_scale(samples.dtype)
    blocks = (samples[i : i + 65536] / (scale or 1) for i in range(0, len(samples), 65536))
    return measured_psd(blocks, framing.rate, framing, channels)
