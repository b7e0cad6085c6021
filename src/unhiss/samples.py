"""Checks on the arrays that users pass in."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unhiss.errors import InputError
from unhiss.settings import MAX_CHANNELS

# Samples must lie within this, so that powers and their sums stay finite in float32. As a power
# of two it is the same number in the kernels, which check it too.
MAX_SAMPLE = 2.0**40
_FULL_SCALES = {"f4": 0, "f8": 0, "i2": 1 << 15, "i4": 1 << 31}


def full_scale(dtype: np.dtype[Any]) -> int:
    """The magnitude that stands for 1.0 in an integer type, or 0 for floating point."""
    return _FULL_SCALES[dtype.str[1:]]


def as_audio(audio: Any) -> NDArray[Any]:
    """`audio` as an array, if its type and shape are those of audio."""
    if isinstance(audio, bytes | bytearray):
        raise InputError(
            "audio is bytes, which do not say how they are coded: for 16-bit PCM pass "
            "numpy.frombuffer(data, numpy.int16); µ-law or A-law telephone audio must be decoded "
            "first, as docs/recipes.md shows"
        )
    if isinstance(audio, str):
        raise InputError("audio is a string: pass an array, or call unhiss.enhance_file for a file")
    try:
        array = np.asarray(audio)
    except ValueError as error:
        raise InputError(f"audio is not an array of samples: {error}") from error
    if array.dtype.str[1:] not in _FULL_SCALES:
        coded = "; if it is µ-law or A-law, decode it first" if array.itemsize == 1 else ""
        raise InputError(
            f"audio is {array.dtype}: convert it to float32, float64, int16 or int32{coded}"
        )
    if array.ndim not in (1, 2):
        raise InputError(f"audio has shape {array.shape}: give (frames,) or (frames, channels)")
    if array.ndim == 2 and array.shape[1] > MAX_CHANNELS:
        raise InputError(
            f"audio has shape {array.shape}, which is over {MAX_CHANNELS} channels: it looks "
            "transposed, so pass audio.T, shaped (frames, channels)"
        )
    return array


def check_width(block: NDArray[Any], channels: int) -> None:
    """Raise unless a stream of `channels` can take `block`."""
    if (block.shape[1] if block.ndim == 2 else 1) != channels:
        transposed = block.ndim == 2 and len(block) == channels
        fix = "it looks transposed, so pass block.T" if transposed else "reshape it"
        raise InputError(
            f"the block has shape {block.shape}, but this stream takes (frames, {channels}): {fix}"
        )


def check_samples(audio: NDArray[Any]) -> None:
    """Raise if a sample is NaN, infinite or absurdly large."""
    if audio.dtype.kind != "f" or not audio.size:
        return
    if float(audio.min()) >= -MAX_SAMPLE and float(audio.max()) <= MAX_SAMPLE:
        return
    where = tuple(np.argwhere(~(np.abs(audio) <= np.float64(MAX_SAMPLE)))[0])
    value, place = audio[where], f"at frame {where[0]}"
    if np.isfinite(value):
        raise InputError(f"audio holds {value:g} {place}: scale it to within ±{MAX_SAMPLE:.0e}")
    name = "NaN" if np.isnan(value) else "infinity"
    raise InputError(f"audio holds {name} {place}: replace such samples, with 0 for instance")
