"""What a gain did to the speech and to the noise, measured apart. All signals are mono."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unhiss.errors import InputError
from unhiss.evaluation._signals import Floats, mono
from unhiss.framing import istft, stft

SEGMENT_SECONDS = 0.032
# Segments within this range of the loudest speech count as speech.
SPEECH_RANGE_DB = 45.0
# A segment that a gain leaves untouched, or empties, would otherwise make the mean infinite.
SEGMENT_LIMIT_DB = 100.0
_FEWEST_PAUSE_FRAMES = 10


def apply_gain(audio: ArrayLike, gain: ArrayLike, rate: int) -> Floats:
    """Filter the speech or the noise alone by the gain that was found for their mixture.

    Parameters
    ----------
    audio : array, shape (samples,)
        One part of the mixture, at its full length.
    gain : array, shape (frames, bins)
        Amplitude factors, as `unhiss.analyze` gives them at the default delay.
    rate : int
        The sample rate in Hz.

    Returns
    -------
    array, shape (samples,)
        float64, with no lag.

    Raises
    ------
    InputError
        If the gain is not that of audio of this length and rate.

    Examples
    --------
    >>> import unhiss
    >>> from unhiss.evaluation import pink_noise
    >>> noise = pink_noise(16000, 16000, seed=0)
    >>> gain = unhiss.analyze(noise, 16000, preset="classic").gain
    >>> bool(apply_gain(noise, gain, 16000).std() < noise.std())
    True
    """
    (signal,) = mono(audio=audio)
    spectrum = stft(signal, rate)
    if np.shape(gain) != spectrum.shape:
        raise InputError(f"the gain is {np.shape(gain)}, but this audio needs {spectrum.shape}")
    return np.asarray(istft(spectrum * np.asarray(gain), rate, len(signal)), dtype=np.float64)


def speech_snr(speech: ArrayLike, filtered_speech: ArrayLike, rate: int) -> float:
    """Segmental speech SNR (SSNR): how little a gain distorts the speech.

    The mean of 10 log10(Σs² / Σ(s − s′)²) over the 32 ms segments within 45 dB of the loudest.

    Parameters
    ----------
    speech : array, shape (samples,)
        The clean speech, s.
    filtered_speech : array, shape (samples,)
        s′, from `apply_gain(speech, gain, rate)`.
    rate : int
        The sample rate in Hz.

    Returns
    -------
    float
        In dB, at most 100. Higher means less distortion.

    Raises
    ------
    InputError
        If the lengths differ, or the speech is silent.

    Examples
    --------
    >>> from unhiss.evaluation import pink_noise
    >>> speech = pink_noise(16000, 16000, seed=0)
    >>> round(speech_snr(speech, 0.9 * speech, 16000), 1)
    20.0
    """
    before, after = mono(speech=speech, filtered_speech=filtered_speech)
    return _segmental_db(before, before - after, before, rate)


def noise_reduction(
    noise: ArrayLike, filtered_noise: ArrayLike, speech: ArrayLike, rate: int
) -> float:
    """Segmental noise reduction (NR): how far a gain lowers the noise under the speech.

    The mean of 10 log10(Σn² / Σn′²) over the segments that `speech_snr` counts.

    Parameters
    ----------
    noise : array, shape (samples,)
        The noise as it was added, n.
    filtered_noise : array, shape (samples,)
        n′, from `apply_gain(noise, gain, rate)`.
    speech : array, shape (samples,)
        The clean speech, which decides the segments.
    rate : int
        The sample rate in Hz.

    Returns
    -------
    float
        In dB, at most 100. Higher means that less noise is left.

    Raises
    ------
    InputError
        If the lengths differ, or the speech or the noise is silent.

    Examples
    --------
    >>> from unhiss.evaluation import pink_noise
    >>> speech, noise = (pink_noise(16000, 16000, seed) for seed in (0, 1))
    >>> round(noise_reduction(noise, 0.1 * noise, speech, 16000), 1)
    20.0
    """
    before, after, clean = mono(noise=noise, filtered_noise=filtered_noise, speech=speech)
    return _segmental_db(before, after, clean, rate)


def musical_noise(noisy: ArrayLike, enhanced: ArrayLike, speech: ArrayLike, rate: int) -> float:
    """The log kurtosis ratio ln(K(enhanced) / K(noisy)) in the pauses of `speech`.

    K = mean(x²) / mean(x)² over STFT powers x. Zero means that the noise kept its texture; isolated
    tones raise it. Each bin is first divided by its own mean, so that a fixed filter scores zero
    and the loudest bins of a coloured noise do not decide alone.

    Parameters
    ----------
    noisy, enhanced : array, shape (samples,)
        The mixture before and after cleaning.
    speech : array, shape (samples,)
        The clean speech. A pause is a frame 45 dB or more under its loudest.
    rate : int
        The sample rate in Hz.

    Returns
    -------
    float
        A natural logarithm, with no unit. Lower is better.

    Raises
    ------
    InputError
        If the lengths differ, or the pauses are digitally silent or fewer than ten frames.

    Examples
    --------
    >>> from unhiss.evaluation import pink_noise
    >>> speech = np.r_[np.zeros(16000), pink_noise(16000, 16000, seed=0)]
    >>> noisy = speech + pink_noise(32000, 16000, seed=1)
    >>> abs(musical_noise(noisy, 0.1 * noisy, speech, 16000)) < 0.001
    True
    """
    signals = mono(noisy=noisy, enhanced=enhanced, speech=speech)
    before, after, clean = (np.abs(stft(signal, rate)) ** 2 for signal in signals)
    # The outermost frames reach past the ends of the audio, where it counts as zero.
    pause = ~_is_speech(clean.sum(axis=1))
    pause[:1] = pause[-2:] = False
    if pause.sum() < _FEWEST_PAUSE_FRAMES:
        raise InputError(
            f"musical noise needs {_FEWEST_PAUSE_FRAMES} frames of pause, and the speech has "
            f"{pause.sum()}: pad it with silence before mixing"
        )
    return float(np.log(_kurtosis(after[pause]) / _kurtosis(before[pause])))


def _kurtosis(power: Floats) -> float:
    means = power.mean(axis=0, dtype=np.float64)
    if not means.any():
        raise InputError("the pauses are digitally silent, so they have no kurtosis")
    return float(np.mean((power[:, means > 0] / means[means > 0]) ** 2))


def _is_speech(energies: Floats) -> NDArray[np.bool_]:
    return energies > energies.max(initial=0) * 10 ** (-SPEECH_RANGE_DB / 10)


def _segmental_db(numerator: Floats, denominator: Floats, speech: Floats, rate: int) -> float:
    starts = np.arange(0, len(speech), round(SEGMENT_SECONDS * rate))
    above, below, level = (np.add.reduceat(x**2, starts) for x in (numerator, denominator, speech))
    counted = _is_speech(level) & (above > 0)
    if not counted.any():
        raise InputError("there is nothing to measure: the speech or the noise is silent")
    with np.errstate(divide="ignore"):
        ratios_db = 10 * np.log10(above[counted] / below[counted])
    return float(np.minimum(ratios_db, SEGMENT_LIMIT_DB).mean())
