"""Bring a processed recording to the rate, channels and timing of its clean original."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import correlate, correlation_lags, resample_poly

from unhiss.errors import InputError
from unhiss.evaluation._signals import Floats, checked

# Codecs pad, and block-based enhancers delay the audio or drop a last block, by less than this.
SLACK_SECONDS = 0.25
# A shorter shift is a filter's phase, which is part of what SI-SDR measures.
_SHORTEST_DELAY_SECONDS = 0.001
_EXCERPT_SECONDS = 20
# A delay is believed if the signals correlate this well there, and this much better than at zero.
_LEAST_CORRELATION, _LEAST_ADVANTAGE = 0.3, 1.2


def align(
    clean: ArrayLike, clean_rate: int, test: ArrayLike, test_rate: int
) -> tuple[Floats, Floats, list[str]]:
    """Two (frames, channels) signals made comparable at `clean_rate`, and what that took."""
    reference, other = checked(clean, "the clean audio"), checked(test, "the test audio")
    changes = []
    if test_rate != clean_rate:
        other = resample_poly(other, clean_rate, test_rate)
        changes.append(f"resampled from {test_rate} to {clean_rate} Hz")
    if abs(len(reference) - len(other)) > SLACK_SECONDS * clean_rate:
        raise InputError(
            f"the clean audio lasts {len(reference) / clean_rate:.2f} s, "
            f"but the test audio {len(other) / clean_rate:.2f} s"
        )
    if reference.shape[1] == 1:
        reference = np.broadcast_to(reference, (len(reference), other.shape[1]))
    if reference.shape[1] != other.shape[1]:
        raise InputError(
            f"the clean audio has {reference.shape[1]} channels, the test audio {other.shape[1]}"
        )
    if delay := _delay(reference, other, clean_rate):
        reference, other = reference[max(-delay, 0) :], other[max(delay, 0) :]
        changes.append(f"removed a delay of {1000 * delay / clean_rate:.1f} ms")
    elif len(reference) != len(other):
        changes.append(f"left out the last {abs(len(reference) - len(other))} unmatched samples")
    length = min(len(reference), len(other))
    return reference[:length], other[:length], changes


def _delay(reference: Floats, other: Floats, rate: int) -> int:
    """By how many samples `other` lags, judged around the highest sample; 0 unless it is plain."""
    loudest, channel = np.unravel_index(reference.argmax(), reference.shape)
    start = max(int(loudest) - _EXCERPT_SECONDS * rate // 2, 0)
    ours, theirs = (x[start : start + _EXCERPT_SECONDS * rate, channel] for x in (reference, other))
    ours, theirs = (x - x.mean() for x in (ours.astype(float), theirs.astype(float)))
    lags = correlation_lags(len(theirs), len(ours))
    match = np.abs(correlate(theirs, ours, method="fft")) * (np.abs(lags) <= SLACK_SECONDS * rate)
    best = match.argmax()
    is_plain = (
        abs(lags[best]) >= _SHORTEST_DELAY_SECONDS * rate
        and match[best] > _LEAST_CORRELATION * np.linalg.norm(ours) * np.linalg.norm(theirs)
        and match[best] > _LEAST_ADVANTAGE * match[lags == 0][0]
    )
    return int(lags[best]) if is_plain else 0
