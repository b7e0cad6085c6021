"""The estimators under PSD uncertainty, integrated directly. The engine uses `table` instead."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unhiss.errors import InputError
from unhiss.gain.weight import (
    DENSITIES,
    MODELS,
    NEPERS_PER_DB,
    RULES,
    WIENER_VARIANCE,
    Rule,
    log_likelihood,
    weighted_mean,
)
from unhiss.settings import check_choice

_NODES = np.linspace(0, 1, 384)
_NEGLIGIBLE = 45.0  # nepers under the weight's peak
_CHUNK = 512


def expected_gain(
    posterior_snr: ArrayLike,
    prior_snr: ArrayLike,
    q: ArrayLike = 0.0,
    mean_db: ArrayLike = 0.0,
    spread_db: ArrayLike = np.inf,
    *,
    estimator: str = "wiener",
    uncertainty: str = "nonlinear",
) -> NDArray[np.float64]:
    """The gain of (14), (15) or (16), or of (6) with `uncertainty="linear"`.

    Parameters
    ----------
    posterior_snr, prior_snr : array
        γ and ξ̂: |Y|² and the speech PSD estimate, each over the noise PSD. All arrays broadcast.
    q : array
        That estimate's shape parameter.
    mean_db, spread_db : array
        μ, relative to the noise PSD, and φ of the prior (12). An infinite spread selects the
        uniform prior.
    estimator : {"wiener", "stsa", "lsa", "lsa-log"}
    uncertainty : {"nonlinear", "linear", "none", "laplace", "nig"}
        The last three use γ and ξ̂ alone.

    Examples
    --------
    >>> float(expected_gain(9, 1, q=10, mean_db=0, spread_db=3).round(4))
    0.5668
    """
    check_choice("estimator", estimator, tuple(RULES))
    return _mean(RULES[estimator], uncertainty, posterior_snr, prior_snr, q, mean_db, spread_db)


def posterior_variance(
    posterior_snr: ArrayLike,
    prior_snr: ArrayLike,
    q: ArrayLike = 0.0,
    mean_db: ArrayLike = 0.0,
    spread_db: ArrayLike = np.inf,
    *,
    uncertainty: str = "nonlinear",
) -> NDArray[np.float64]:
    """The variance of S given Y, divided by the noise PSD: E[W] + γ·Var[W] for Wiener gain W.

    Parameters
    ----------
    posterior_snr, prior_snr, q, mean_db, spread_db, uncertainty
        As for `expected_gain`.

    Examples
    --------
    >>> float(posterior_variance(9, 1, uncertainty="none"))
    0.5
    """
    arguments = (uncertainty, posterior_snr, prior_snr, q, mean_db, spread_db)
    spread = np.asarray(posterior_snr) * _mean(WIENER_VARIANCE, *arguments)
    return np.asarray(_mean(RULES["wiener"], *arguments) + spread)


def _mean(rule: Rule, uncertainty: str, *arguments: ArrayLike) -> NDArray[np.float64]:
    check_choice("uncertainty", uncertainty, tuple(MODELS))
    arrays = np.broadcast_arrays(*(np.asarray(a, np.float64) for a in arguments))
    gamma, snr, q, mean_db, spread_db = arrays
    if not (np.isfinite(arrays[:4]).all() and np.all(np.array(arrays[:3]) >= 0)):
        raise InputError("SNRs and q must be finite and not negative: give power ratios, not dB")
    if not np.all(spread_db > 0):
        raise InputError("spread_db must be above 0; for a known PSD use uncertainty='none'")
    if uncertainty == "none":
        return np.asarray(rule.average(lambda gain: gain, snr, gamma))
    model = MODELS[uncertainty]
    count = q * model.uses_q + model.uses_observation
    power = (q * model.uses_q * (1 + snr) + gamma * model.uses_observation) / np.fmax(count, 1e-30)
    centre = np.log(np.maximum(snr, 1e-30)) if model.density else mean_db * NEPERS_PER_DB
    columns = np.stack([gamma, count, power, centre, spread_db * NEPERS_PER_DB]).reshape(5, -1, 1)
    result = np.empty(gamma.size)
    for start in range(0, gamma.size, _CHUNK):
        part = slice(start, start + _CHUNK)
        result[part] = _integrate(rule, model.density, *columns[:, part])
    return result.reshape(gamma.shape)


def _integrate(
    rule: Rule, density: str | None, gamma: Any, count: Any, power: Any, centre: Any, spread: Any
) -> Any:
    """The trapezoid rule, on nodes that close in on the weight, be it narrow or two-peaked."""
    uniform = np.isinf(spread)

    def log_weight(u: Any) -> Any:
        prior = DENSITIES[density or "log-normal"](u, centre, spread)
        if density is None:
            prior = np.where(uniform, DENSITIES["uniform"](u, centre, spread), prior)
        return prior + log_likelihood(u, count, power)

    reach = np.where(uniform | (density is not None), 40.0, 10 * spread)
    low = np.minimum(centre, 0) - reach
    high = np.maximum(centre, np.log1p(power)) + reach
    for _ in range(2):
        u = low + (high - low) * _NODES
        weight = log_weight(u)
        matters = weight > weight.max(axis=1, keepdims=True) - _NEGLIGIBLE
        step = (high - low) * _NODES[1]
        low = np.where(matters, u, np.inf).min(axis=1, keepdims=True) - step
        high = np.where(matters, u, -np.inf).max(axis=1, keepdims=True) + step
    u = low + (high - low) * _NODES
    return rule.average(partial(weighted_mean, log_weight(u)), np.exp(u), gamma)
