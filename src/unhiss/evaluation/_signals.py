"""Checks and cutting that the measures share."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unhiss.errors import InputError
from unhiss.settings import MAX_CHANNELS

Floats = NDArray[np.float64]

# A channel or piece this far under the loudest one holds no speech worth scoring.
QUIET_DB = 40.0
_PAUSE_SECONDS = 0.1
_BLOCK = 1 << 16


def samples(audio: ArrayLike, name: str) -> Floats:
    """`audio` as finite float64 of shape (frames,) or (frames, channels)."""
    return checked(audio, name).astype(np.float64, copy=False)


def checked(audio: ArrayLike, name: str) -> Floats:
    """`samples`, with floats left in their own precision, so that a long file is not copied."""
    array = np.asarray(audio)
    if array.dtype.kind not in "fi":
        raise InputError(f"{name} must hold floats or signed integers, not {array.dtype}")
    if array.ndim not in (1, 2) or (array.ndim == 2 and array.shape[1] > MAX_CHANNELS):
        raise InputError(f"{name} must be (frames,) or (frames, channels), not {array.shape}")
    if array.size == 0:
        raise InputError(f"{name} is empty")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinite samples")
    if array.dtype.kind == "i":
        return array / -float(np.iinfo(array.dtype).min)
    return array


def mono(**signals: ArrayLike) -> list[Floats]:
    """The named signals as one-dimensional floats of one length."""
    arrays = {name: samples(audio, name) for name, audio in signals.items()}
    length = len(next(iter(arrays.values())))
    if any(array.size != length or len(array) != length for array in arrays.values()):
        shapes = ", ".join(f"{name} is {array.shape}" for name, array in arrays.items())
        raise InputError(f"this measure takes mono signals of one length, but {shapes}")
    return [array.ravel() for array in arrays.values()]


def channel_pairs(clean: ArrayLike, test: ArrayLike) -> list[tuple[Floats, Floats]]:
    """The channels of both signals side by side, less those where `clean` is silent."""
    reference, other = checked(clean, "the clean audio"), checked(test, "the test audio")
    if len(reference) != len(other):
        raise InputError(f"the clean audio has {len(reference)} samples, the test {len(other)}")
    reference, other = reference.reshape(len(reference), -1).T, other.reshape(len(other), -1).T
    if len(reference) != len(other):
        raise InputError(f"the clean audio has {len(reference)} channels, the test {len(other)}")
    return _audible(list(zip(reference, other, strict=True)))


def pieces(
    clean: ArrayLike, test: ArrayLike, rate: int, longest_seconds: float
) -> Iterator[tuple[Floats, Floats]]:
    """Each channel cut at pauses into pieces of limited length, less those with no speech."""
    for reference, other in channel_pairs(clean, test):
        cuts = _pauses(reference, rate, int(longest_seconds * rate))
        parts = zip(np.split(reference, cuts), np.split(other, cuts), strict=True)
        for ours, theirs in _audible(list(parts)):
            yield ours.astype(np.float64), theirs.astype(np.float64)


def centred_blocks(signal: Floats) -> Iterator[Floats]:
    """`signal` less its mean, as float64, a little at a time."""
    mean = signal.mean(dtype=np.float64)
    for start in range(0, len(signal), _BLOCK):
        yield signal[start : start + _BLOCK].astype(np.float64) - mean


def _audible(pairs: list[tuple[Floats, Floats]]) -> list[tuple[Floats, Floats]]:
    powers = np.array(
        [sum(x @ x for x in centred_blocks(clean)) / len(clean) for clean, _ in pairs]
    )
    if all(np.ptp(reference) == 0 for reference, _ in pairs):
        raise InputError("the clean audio is silent")
    keep = powers >= powers.max() * 10 ** (-QUIET_DB / 10)
    return [pair for pair, kept in zip(pairs, keep, strict=True) if kept]


def _pauses(signal: Floats, rate: int, longest: int) -> list[int]:
    """Where to cut so that each piece lasts from a quarter of `longest` to all of it."""
    step = int(_PAUSE_SECONDS * rate)
    cuts, start = [], 0
    while len(signal) - start > longest:
        first, last = start + longest // 2, min(start + longest, len(signal) - longest // 4)
        blocks = signal[first : last - (last - first) % step].reshape(-1, step)
        start = first + int(blocks.var(axis=1, dtype=np.float64).argmin()) * step + step // 2
        cuts.append(start)
    return cuts
