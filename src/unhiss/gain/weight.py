"""The weight over which every estimator under PSD uncertainty averages.

With all powers divided by the noise PSD and u = ln ξ, equations (10) to (14) collapse to

    w(u) ∝ prior(u) · (1 + ξ)^−n · exp(−n·y / (1 + ξ)),

where y is the mean of n normalised periodograms: Q that the PSD estimate stands for, (11), and
for the nonlinear estimator the current one. `integral` and `table` both build on this module.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from unhiss.gain.conventional import lsa, stsa, wiener

NEPERS_PER_DB = 0.23025850929940458
_ABSENT_SPREAD = 3 * NEPERS_PER_DB
_NIG_SHAPE = 0.9 * 0.9  # α δ, with the values of the paper's figure 1
_UNIFORM_LIMIT = 120 * NEPERS_PER_DB  # the range of a recording, which bounds the uniform prior


class Model(NamedTuple):
    """What one setting of `uncertainty` conditions on."""

    uses_q: bool
    uses_observation: bool
    density: str | None  # of the true PSD around its estimate; None takes the prior (12)


MODELS = {
    "nonlinear": Model(True, True, None),
    "linear": Model(True, False, None),
    "none": Model(False, False, "dirac"),
    "laplace": Model(False, True, "exponential"),
    "nig": Model(False, True, "inverse-gaussian"),
}

# Log densities of u, up to a constant, given the centre m and the spread φ in nepers.
DENSITIES: dict[str, Callable[[Any, Any, Any], Any]] = {
    "log-normal": lambda u, m, spread: -0.5 * ((u - m) / spread) ** 2,
    "uniform": lambda u, m, spread: np.where(u <= _UNIFORM_LIMIT, u + 0 * m, -np.inf),
    "exponential": lambda u, m, spread: (u - m) - np.exp(u - m),
    "inverse-gaussian": lambda u, m, spread: -0.5 * (u - m) - _NIG_SHAPE * np.cosh(u - m),
}


def with_absence(log_normal: Any, u: Any, spread: Any, mass: float, log_snr: float) -> Any:
    """Give a share `mass` of a log-normal prior to absent speech: a narrow peak at `log_snr`."""
    if not mass:
        return log_normal
    absent = DENSITIES["log-normal"](u, log_snr, _ABSENT_SPREAD) + np.log(mass / _ABSENT_SPREAD)
    return np.logaddexp(log_normal + np.log((1 - mass) / spread), absent)


class Rule(NamedTuple):
    """A function of (ξ, γ) to average, and whether the mean is taken of its logarithm."""

    gain: Callable[[Any, Any], Any]
    uses_posterior_snr: bool = False
    in_log_domain: bool = False
    variance: bool = False  # the function's variance in place of its mean

    def average(self, mean: Callable[[Any], Any], prior_snr: Any, posterior_snr: Any) -> Any:
        """Apply `mean`, which averages values given at `prior_snr`, as this rule requires."""
        gain = self.gain(prior_snr, posterior_snr)
        if self.in_log_domain:
            return np.exp(mean(np.log(np.maximum(gain, 1e-300))))
        return np.maximum(mean(gain**2) - mean(gain) ** 2, 0) if self.variance else mean(gain)


RULES = {
    "wiener": Rule(wiener),
    "stsa": Rule(stsa, uses_posterior_snr=True),
    "lsa": Rule(lsa, uses_posterior_snr=True),
    "lsa-log": Rule(lsa, uses_posterior_snr=True, in_log_domain=True),
}


# The Wiener gain's variance, taken of 1 − W, which keeps its precision where W is close to 1.
WIENER_VARIANCE = Rule(lambda prior_snr, _: 1 / (1 + prior_snr), variance=True)


def log_likelihood(u: Any, count: Any, mean_power: Any, noise: Any = 1.0) -> Any:
    """The log of the data's part of the weight. `noise` is the true noise PSD over its estimate."""
    return -count * (np.logaddexp(np.log(noise), u) + mean_power / (noise + np.exp(u)))


def noise_scales(freedom: float | None) -> tuple[Any, Any]:
    """Nodes and log masses for the true noise PSD over its estimate; None takes it as known.

    The paper leaves this uncertainty open. It is modelled as `ms-mmse` models it: by a scaled
    inverse χ² distribution, with `freedom` degrees of freedom and the estimate as its scale.
    """
    if freedom is None:
        return np.ones(1), np.zeros(1)
    log_scales = np.linspace(-3, 6, 19) * np.sqrt(2 / freedom)
    return np.exp(log_scales), -freedom / 2 * (log_scales + np.exp(-log_scales))


def weighted_mean(log_weight: Any, values: Any) -> Any:
    """The mean of `values` along the last axis, safe from overflow."""
    weight = np.exp(log_weight - log_weight.max(axis=-1, keepdims=True))
    return (weight * values).sum(axis=-1) / weight.sum(axis=-1)
