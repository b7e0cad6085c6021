"""Means with their confidence intervals."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from unhiss.errors import InputError

CONFIDENCE = 0.95


def mean_interval(values: ArrayLike) -> tuple[float, float]:
    """The mean and its 95% confidence interval, from Student's t.

    Parameters
    ----------
    values : array of any shape
        Independent scores. To compare two methods on the same files, pass the differences.

    Returns
    -------
    mean, half_width : float
        In the unit of the values. The half-width is NaN for a single value.

    Raises
    ------
    InputError
        If there are no values, or one is not finite.

    Examples
    --------
    >>> "{:.2f} ± {:.2f}".format(*mean_interval([2.0, 2.5, 3.0]))
    '2.50 ± 1.24'
    """
    array = np.asarray(values, dtype=np.float64).ravel()
    if array.size == 0:
        raise InputError("there are no values to average")
    if not np.isfinite(array).all():
        raise InputError("the values hold NaN or infinity: leave out what could not be scored")
    if array.size == 1:
        return float(array[0]), math.nan
    quantile = stdtrit(array.size - 1, (1 + CONFIDENCE) / 2)
    return float(array.mean()), float(quantile * array.std(ddof=1) / math.sqrt(array.size))
