"""Noisy speech at a chosen SNR, and the two synthetic noises of the paper."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from unhiss.errors import InputError
from unhiss.evaluation._signals import Floats, samples

# Without a lower edge, a third of the power of a minute of pink noise would be inaudible.
_PINK_LOWEST_HZ = 20.0
_MODULATION_HZ, _MODULATION_DEPTH = 0.5, 0.5
_SNR_LIMIT_DB = 200.0


def mix(speech: ArrayLike, noise: ArrayLike, snr_db: float) -> tuple[Floats, Floats]:
    """Add noise to speech at a given SNR.

    Parameters
    ----------
    speech : array, shape (samples,) or (samples, channels)
        Floats, or signed integers, whose full scale becomes 1. It keeps its level.
    noise : array, shape (any,) or (any, channels)
        It is cut or repeated to the speech's length. Mono noise goes into every channel.
    snr_db : float
        The ratio of the two powers over the whole signal, pauses included, within ±200 dB.

    Returns
    -------
    mixture, noise : array
        float64 in the speech's shape. Nothing is clipped, so `mixture - noise` is the speech.

    Raises
    ------
    InputError
        If either is silent, or their channels do not match.

    Examples
    --------
    >>> tone = np.sin(np.arange(16000) / 5)
    >>> mixture, noise = mix(tone, pink_noise(16000, 16000, seed=0), snr_db=10)
    >>> round(float(np.mean(tone**2) / np.mean(noise**2)), 3)
    10.0
    """
    clean, added = samples(speech, "the speech"), samples(noise, "the noise")
    if not abs(snr_db) <= _SNR_LIMIT_DB:
        raise InputError(f"snr_db must be within ±{_SNR_LIMIT_DB:g} dB, not {snr_db}")
    columns = clean.reshape(len(clean), -1)
    added = added.reshape(len(added), -1)[np.arange(len(clean)) % len(added)]
    if added.shape[1] not in (1, columns.shape[1]):
        raise InputError(f"the speech has {columns.shape[1]} channels, the noise {added.shape[1]}")
    added = np.broadcast_to(added, columns.shape).reshape(clean.shape)
    for name, signal in (("speech", clean), ("noise", added)):
        if not signal.any():
            raise InputError(f"the {name} is silent, so the mixture has no SNR")
    added = added * np.sqrt(np.mean(clean**2) / np.mean(added**2) / 10 ** (snr_db / 10))
    return clean + added, added


def pink_noise(length: int, rate: int, seed: int | None = None) -> Floats:
    """Gaussian noise of unit power whose PSD falls as 1/f from 20 Hz up.

    Parameters
    ----------
    length : int
        The number of samples.
    rate : int
        The sample rate in Hz.
    seed : int, optional
        The same seed gives the same noise.

    Returns
    -------
    array, shape (length,)
        float64.

    Examples
    --------
    >>> noise = pink_noise(16000, 16000, seed=0)
    >>> noise.shape, round(float(noise.std()), 3)
    ((16000,), 1.0)
    """
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(length))
    frequencies = np.fft.rfftfreq(length, 1 / rate)
    slope = (frequencies >= _PINK_LOWEST_HZ) / np.sqrt(np.maximum(frequencies, _PINK_LOWEST_HZ))
    noise = np.fft.irfft(spectrum * slope, length)
    return noise / noise.std()


def modulated_noise(length: int, rate: int, seed: int | None = None) -> Floats:
    """White Gaussian noise times 1 + 0.5 sin(2π · 0.5 Hz · t).

    Parameters
    ----------
    length : int
        The number of samples.
    rate : int
        The sample rate in Hz.
    seed : int, optional
        The same seed gives the same noise.

    Returns
    -------
    array, shape (length,)
        float64. Its power is 1 before the modulation, and peaks at 0.5 s and every 2 s after.

    Examples
    --------
    >>> first, second = modulated_noise(32000, 16000, seed=0).reshape(2, -1)
    >>> bool(first.std() > second.std())
    True
    """
    phase = 2 * np.pi * _MODULATION_HZ * np.arange(length) / rate
    envelope = 1 + _MODULATION_DEPTH * np.sin(phase)
    return np.random.default_rng(seed).standard_normal(length) * envelope
