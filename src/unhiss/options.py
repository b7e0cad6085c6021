"""From a user's options to a pipeline. Files that they name are read here, above the maths."""

from __future__ import annotations

import os
from typing import Any

from unhiss.engine.pipeline import Pipeline
from unhiss.engine.plugins import PluginPrior
from unhiss.framing import Framing, framing_for
from unhiss.noise.known import checked_psd, measured_psd
from unhiss.prior import load
from unhiss.prior.method import Prior, UniformPrior
from unhiss.samples import as_audio, check_samples, full_scale
from unhiss.settings import DEFAULT_PRESET, PRIORS, Settings, check_choice, over_preset


def pipeline_for(rate: int, channels: int, options: dict[str, Any]) -> Pipeline:
    settings = resolve(**options)
    framing = framing_for(rate, settings.delay_ms)
    noise_psd = _known_psd(settings, framing, channels)
    return Pipeline(settings, framing, _as_prior(settings.prior), noise_psd)


def resolve(**options: Any) -> Settings:
    """Check `options` and lay them over their preset. An option set to None keeps its default."""
    prior = options.get("prior")
    # Without its network, the default preset's strength would leave musical noise.
    return over_preset(DEFAULT_PRESET if prior is None else _as_prior(prior).preset, options)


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
