"""From a user's options to settings, which takes knowing the prior."""

from __future__ import annotations

import os
from typing import Any

from unhiss.engine.plugins import PluginPrior
from unhiss.prior import load
from unhiss.prior.method import Prior, UniformPrior
from unhiss.settings import DEFAULT_PRESET, PRIORS, Settings, check_choice, over_preset


def resolve(**options: Any) -> Settings:
    """Check `options` and lay them over their preset. An option set to None keeps its default."""
    prior = options.get("prior")
    # Without its network, the default preset's strength would leave musical noise.
    return over_preset(DEFAULT_PRESET if prior is None else as_prior(prior).preset, options)


def as_prior(prior: Any) -> Prior:
    """The method that the option `prior` names."""
    if isinstance(prior, Prior):
        return prior
    if callable(prior):
        return PluginPrior(prior)
    if not (isinstance(prior, os.PathLike) or (isinstance(prior, str) and os.path.exists(prior))):
        check_choice("prior", prior, (*PRIORS, "the path of a prior file"))
    return UniformPrior() if prior == "uniform" else load(prior)
