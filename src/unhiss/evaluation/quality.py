"""PESQ, STOI and SI-SDR of test audio against its clean original.

What cannot be scored raises `InputError`: no measure returns a stand-in value.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from types import ModuleType

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import resample_poly

from unhiss.errors import InputError, MissingExtraError
from unhiss.evaluation._signals import Floats, centred_blocks, channel_pairs, pieces
from unhiss.settings import check_format

NARROWBAND_RATE, WIDEBAND_RATE = 8_000, 16_000
# The ITU code writes past its table of 50 utterances. An utterance and its pause last at least
# 0.39 s (MINUTTLENGTH and JOINSPEECHLGTH in pesq.h), so a piece this long cannot fill the table.
PESQ_PIECE_SECONDS = 18.0
# pystoi holds 30 copies of every frame. This bounds its memory.
STOI_PIECE_SECONDS = 300.0
# One STOI segment is 30 frames of 12.8 ms, plus the overlap.
_STOI_SHORTEST_SECONDS = 0.4
# An exact copy has an infinite SI-SDR and an orthogonal signal minus that; neither can be averaged.
SI_SDR_LIMIT_DB = 150.0


def pesq(clean: ArrayLike, test: ArrayLike, rate: int) -> float:
    """Wideband PESQ (ITU-T P.862.2), 1.0 to 4.64. Needs the `pesq` extra.

    Audio is resampled to 16 kHz, except at 8 kHz, which gets narrowband PESQ. Audio over 18 s is
    cut at pauses, and the pieces that hold speech are averaged by length.

    Parameters
    ----------
    clean, test : array, shape (samples,) or (samples, channels)
        Aligned and equally long. Channels are scored apart and averaged.
    rate : int
        The sample rate in Hz.

    Returns
    -------
    float
        A predicted opinion score. Higher is better.

    Raises
    ------
    InputError
        If there is less than 0.25 s of audio, or no speech.
    MissingExtraError
        If the extra is not installed.

    Examples
    --------
    >>> from unhiss.files import read_audio
    >>> from unhiss.sample import SAMPLE
    >>> audio, rate = read_audio(SAMPLE)
    >>> round(pesq(audio, audio, rate), 2)  # doctest: +SKIP
    4.64
    """
    itu = import_pesq()
    rate, _ = check_format(rate, 1)
    itu_rate, mode = (rate, "nb") if rate == NARROWBAND_RATE else (WIDEBAND_RATE, "wb")
    scores, lengths = [], []
    for piece in pieces(clean, test, rate, PESQ_PIECE_SECONDS):
        # Each is brought to full scale: PESQ ignores level, but its float32 sums do not.
        reference, other = (resample_poly(x / _peak(x), itu_rate, rate) for x in piece)
        try:
            scores.append(itu.pesq(itu_rate, reference, other, mode))
        except itu.NoUtterancesError:
            continue
        except itu.BufferTooShortError:
            raise InputError("PESQ needs at least 0.25 s of audio") from None
        except (itu.PesqError, ValueError) as error:
            raise InputError(f"PESQ failed on this audio: {error}") from None
        lengths.append(len(reference))
    if not scores:
        raise InputError("PESQ finds no speech in the clean audio")
    return float(np.average(scores, weights=lengths))


def import_pesq() -> ModuleType:
    """The `pesq` package, or `MissingExtraError`."""
    try:
        import pesq as itu
    except ImportError:
        raise MissingExtraError("PESQ", "pesq") from None
    return itu


def stoi(clean: ArrayLike, test: ArrayLike, rate: int) -> float:
    """Short-time objective intelligibility (Taal et al. 2011), 0 to 1.

    Audio over five minutes is cut at pauses, and the pieces are averaged by length.

    Parameters
    ----------
    clean, test : array, shape (samples,) or (samples, channels)
        Aligned and equally long. Channels are scored apart and averaged.
    rate : int
        The sample rate in Hz.

    Returns
    -------
    float
        A mean correlation, with no unit. Higher is better.

    Raises
    ------
    InputError
        If there is less than 0.4 s of speech.

    Examples
    --------
    >>> from unhiss.files import read_audio
    >>> from unhiss.sample import SAMPLE
    >>> audio, rate = read_audio(SAMPLE)
    >>> round(stoi(audio, 0.5 * audio, rate), 2)
    1.0
    """
    import pystoi

    rate, _ = check_format(rate, 1)
    scores, lengths = [], []
    for reference, other in pieces(clean, test, rate, STOI_PIECE_SECONDS):
        if len(reference) < _STOI_SHORTEST_SECONDS * rate:
            continue
        with warnings.catch_warnings():
            # With too little speech pystoi warns and returns 1e-5, which would pass for a score.
            warnings.filterwarnings("error", "Not enough STFT frames")
            try:
                scores.append(pystoi.stoi(reference, other, rate))
            except RuntimeWarning:
                continue
        lengths.append(len(reference))
    if not scores:
        raise InputError(f"STOI needs at least {_STOI_SHORTEST_SECONDS} s of speech")
    return float(np.average(scores, weights=lengths))


def si_sdr(clean: ArrayLike, test: ArrayLike) -> float:
    """Scale-invariant signal-to-distortion ratio in dB (Le Roux et al. 2019), within ±150 dB.

    10 log10(|a·s|² / |t − a·s|²) with a = ⟨t, s⟩ / |s|², after removing each signal's mean.

    Parameters
    ----------
    clean, test : array, shape (samples,) or (samples, channels)
        Aligned and equally long. Channels are scored apart and averaged.

    Returns
    -------
    float
        In dB. Higher is better.

    Raises
    ------
    InputError
        If the shapes differ, or either signal is silent.

    Examples
    --------
    >>> phase = 2 * np.pi * np.arange(16000) / 100
    >>> round(si_sdr(np.sin(phase), np.sin(phase) + 0.1 * np.cos(phase)), 1)
    20.0
    """
    scores = []
    for reference, other in channel_pairs(clean, test):
        peak = _peak(other)
        along, energy = np.sum(
            [(t @ s / peak, s @ s) for s, t in _side_by_side(reference, other)], 0
        )
        scale = along / energy
        error = sum(np.sum((t / peak - scale * s) ** 2) for s, t in _side_by_side(reference, other))
        with np.errstate(divide="ignore"):
            ratio_db = 10 * np.log10(scale * along / error)
        scores.append(np.clip(ratio_db, -SI_SDR_LIMIT_DB, SI_SDR_LIMIT_DB))
    return float(np.mean(scores))


def _side_by_side(reference: Floats, other: Floats) -> Iterator[tuple[Floats, Floats]]:
    return zip(centred_blocks(reference), centred_blocks(other), strict=True)


def _peak(signal: Floats) -> float:
    least, most = float(signal.min()), float(signal.max())
    if least == most:
        raise InputError("the test audio is silent where the clean audio is not")
    return max(most, -least)
