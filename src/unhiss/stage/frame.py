"""The frame that the stages fill in, one after another."""

from __future__ import annotations

from typing import Any

import numpy as np

from unhiss.errors import InputError
from unhiss.native import Floats, State, Variable, floats

# Powers are held above this (-240 dB), so that every ratio and logarithm is defined.
POWER_FLOOR = 1e-24
SILENCE = 100 * POWER_FLOOR  # a frame with no bin above this is digital silence
MAX_POWER = 1e30
# SNRs are held within ±120 dB, so that their products stay finite in float32.
MIN_SNR, MAX_SNR = 1e-12, 1e12


class Frame(State):
    """What is known about the current frame. An array has one value per bin unless it says."""

    bins: int
    channels: int  # those that share this frame's estimates
    gap: int
    spectrum: Floats  # Y. For each channel the real parts, and `gap` later the imaginary ones
    power: Floats  # |Y|², the mean over the channels
    noise_psd: Floats  # σ²_V
    speech_psd: Floats  # the estimate of σ²_S
    q: Floats  # one value: the shape parameter of that estimate, (11)
    prior_mean: Floats  # μ of (12), as the natural log of a ratio to the noise PSD
    prior_spread: Floats  # φ of (12), in nepers
    gain: Floats  # before the limit of `reduction_db`
    presence: Floats  # one value: the probability of speech, or -1 if no stage knows it
    output: Floats  # the estimate of S, laid out like `spectrum`
    written: Variable[int] = 0  # the bins of `output` that count. The rest are `gain` times Y


_PER_BIN = ("power", "noise_psd", "speech_psd", "prior_mean", "prior_spread", "gain")


def new_frame(bins: int, channels: int = 1) -> Frame:
    gap = bins + 15  # whole cache lines, as every transform has a multiple of 16 bins and one
    per_bin: dict[str, Any] = {name: floats(bins) for name in _PER_BIN}
    return Frame(
        bins=bins,
        channels=channels,
        gap=gap,
        spectrum=floats(2 * channels * gap),
        output=floats(2 * channels * gap),
        q=floats(1),
        presence=floats([-1.0]),
        **per_bin,
    )


def checked_powers(bins: int, **arrays: Any) -> dict[str, Any]:
    """Users' powers as (frames, bins), floored. Those after the first may broadcast to it."""
    shape = np.shape(next(iter(arrays.values())))
    checked = {}
    for name, values in arrays.items():
        array = np.asarray(values)
        if shape[1:] != (bins,) or array.shape not in (shape, (bins,), ()):
            raise InputError(f"{name} must have shape (frames, {bins}) here, not {array.shape}")
        if array.dtype.kind not in "fiu" or not np.all((array >= 0) & (array <= MAX_POWER)):
            raise InputError(f"{name} must be real, finite and not negative: give abs(Y) ** 2")
        checked[name] = np.maximum(array, POWER_FLOOR)
    return checked
