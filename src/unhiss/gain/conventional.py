"""The gains for known PSDs. Each takes the prior SNR ξ and the posterior SNR γ as power ratios."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

_TINY = 1e-150


def wiener(prior_snr: ArrayLike, posterior_snr: ArrayLike = 1.0) -> NDArray[np.float64]:
    """The MMSE gain for the complex coefficient, ξ / (1 + ξ). It does not depend on γ.

    Parameters
    ----------
    prior_snr, posterior_snr : array
        ξ and γ: the speech PSD and |Y|², each over the noise PSD. They broadcast.

    Examples
    --------
    >>> float(wiener(3))
    0.75
    """
    snr = np.asarray(prior_snr, np.float64)
    return snr / (1 + snr)


def stsa(prior_snr: ArrayLike, posterior_snr: ArrayLike) -> NDArray[np.float64]:
    """Ephraim and Malah's MMSE gain for the amplitude, with Bessel functions scaled to stay finite.

    With v = γξ / (1 + ξ): √(πv) / 2γ · e^(−v/2) · ((1 + v) I₀(v/2) + v I₁(v/2)).

    Parameters
    ----------
    prior_snr, posterior_snr : array
        ξ and γ: the speech PSD and |Y|², each over the noise PSD. They broadcast.

    Examples
    --------
    >>> float(stsa(1, 1).round(3))
    0.774
    """
    from scipy.special import i0e, i1e

    gamma = np.maximum(np.asarray(posterior_snr, np.float64), _TINY)
    v = wiener(prior_snr) * gamma
    return np.asarray(np.sqrt(np.pi * v) / (2 * gamma) * ((1 + v) * i0e(v / 2) + v * i1e(v / 2)))


def lsa(prior_snr: ArrayLike, posterior_snr: ArrayLike) -> NDArray[np.float64]:
    """Ephraim and Malah's MMSE gain for the log amplitude, ξ / (1 + ξ) · exp(E₁(v) / 2).

    Parameters
    ----------
    prior_snr, posterior_snr : array
        ξ and γ: the speech PSD and |Y|², each over the noise PSD. They broadcast.

    Examples
    --------
    >>> float(lsa(1, 1).round(3))
    0.661
    """
    from scipy.special import exp1

    gain = wiener(prior_snr)
    v = np.maximum(gain * np.asarray(posterior_snr, np.float64), _TINY)
    return np.asarray(gain * np.exp(exp1(v) / 2))
