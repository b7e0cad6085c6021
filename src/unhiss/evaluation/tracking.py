"""How far a noise tracker's estimate lies from the noise that was really there."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import lfilter

from unhiss.errors import InputError
from unhiss.evaluation._signals import Floats, mono
from unhiss.framing import stft

# Per frame, at the engine's hop of 16 ms.
REFERENCE_SMOOTHING = 0.9


class LogError(NamedTuple):
    """Statistics of e = 10 log10(estimate / reference). `mean_db` is `over_db + under_db`."""

    mean_db: float
    over_db: float
    under_db: float
    variance: float


def reference_psd(noise: ArrayLike, rate: int) -> Floats:
    """The periodogram of the noise alone, smoothed from frame to frame by 0.9.

    Parameters
    ----------
    noise : array, shape (samples,)
        The noise as it was added to the speech.
    rate : int
        The sample rate in Hz.

    Returns
    -------
    array, shape (frames, bins)
        Powers, in the frames and on the scale of `unhiss.analyze`'s `noise_psd`.

    Examples
    --------
    >>> from unhiss.evaluation import pink_noise
    >>> reference_psd(pink_noise(16000, 16000, seed=0), 16000).shape[1]
    257
    """
    (signal,) = mono(noise=noise)
    power = np.abs(stft(signal, rate)).astype(np.float64) ** 2
    keep = REFERENCE_SMOOTHING
    return lfilter([1 - keep], [1, -keep], power, axis=0, zi=keep * power[:1])[0]


def log_error(estimate: ArrayLike, reference: ArrayLike) -> LogError:
    """How far an estimated noise PSD lies from the true one, as e = 10 log10(estimate / reference).

    Parameters
    ----------
    estimate, reference : array, shape (frames, bins)
        Powers. Slice them to leave out the tracker's start-up. Points where the reference is zero
        are skipped.

    Returns
    -------
    LogError
        Mean |e| in dB, its shares from over- and under-estimation, and the variance of e in dB².

    Raises
    ------
    InputError
        If the shapes differ, or a power that counts is not finite and above zero.

    Examples
    --------
    >>> log_error([[10.0, 1.0]], [[1.0, 1.0]])
    LogError(mean_db=5.0, over_db=5.0, under_db=0.0, variance=25.0)
    """
    ours, true = np.asarray(estimate, dtype=np.float64), np.asarray(reference, dtype=np.float64)
    if ours.shape != true.shape:
        raise InputError(f"the estimate is {ours.shape}, but the reference is {true.shape}")
    counted = true != 0
    with np.errstate(divide="ignore", invalid="ignore"):
        error = 10 * np.log10(ours[counted] / true[counted])
    if error.size == 0 or not np.isfinite(error).all():
        raise InputError("a log error needs PSDs that are finite and above zero")
    over, under = float(np.maximum(error, 0).mean()), float(np.maximum(-error, 0).mean())
    return LogError(over + under, over, under, float(error.var()))
