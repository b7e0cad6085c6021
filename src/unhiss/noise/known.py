"""A noise PSD that is given, or measured from a recording of the noise alone."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from unhiss.errors import InputError
from unhiss.framing import Framing, framing_for, periodograms
from unhiss.kernels.maths import copy
from unhiss.native import Floats, State, floats, kernel
from unhiss.stage.chain import Stage
from unhiss.stage.frame import MAX_POWER, POWER_FLOOR, Frame

_LEAST_FRAMES = 5


class Known(State):
    noise_psd: Floats


@kernel
def hold(state: Known, frame: Frame) -> None:
    copy(state.noise_psd, frame.noise_psd, frame.bins)


def known_noise(psd: Any, channels: range) -> Stage:
    """The stage for `channels`, from a (bins, channels) PSD."""
    mean = psd[:, channels].mean(axis=1)
    return Stage(hold, Known(noise_psd=floats(np.clip(mean, POWER_FLOOR, MAX_POWER))))


def checked_psd(noise_psd: Any, framing: Framing, channels: int) -> Any:
    """The option `noise_psd` as (bins, channels)."""
    psd = np.asarray(noise_psd)
    if psd.dtype.kind not in "fiu" or psd.shape not in (
        (),
        (framing.bins,),
        (framing.bins, channels),
    ):
        raise InputError(
            f"noise_psd must be a number or an array of {framing.bins} bins at {framing.rate} Hz, "
            f"not {psd.dtype} of shape {psd.shape}; pass a recording as noise="
        )
    if not (np.isfinite(psd).all() and (psd >= 0).all()):
        raise InputError("noise_psd must be finite and not negative: give powers, not dB")
    return np.broadcast_to(psd[..., None] if psd.ndim == 1 else psd, (framing.bins, channels))


def measured_psd(blocks: Iterable[Any], rate: int, framing: Framing, channels: int) -> Any:
    """The (bins, channels) PSD of a recording of noise, from its (samples, channels) blocks."""
    if rate < framing.rate:
        raise InputError(
            f"the noise recording is at {rate} Hz and says nothing about the top of "
            f"audio at {framing.rate} Hz: record it at the same rate"
        )
    own = framing_for(rate)
    psd = _mean_periodogram(blocks, own)
    if len(psd) != channels:
        psd = np.repeat(psd.mean(axis=0, keepdims=True), channels, axis=0)
    resampled = [np.interp(framing.frequencies, own.frequencies, row) for row in psd]
    return np.transpose(resampled) * (framing.rate / own.rate)


def _mean_periodogram(blocks: Iterable[Any], framing: Framing) -> Any:
    total, count = 0.0, 0
    for power in periodograms(blocks, framing):
        total += power.sum(axis=0)
        count += int(power.any(axis=(1, 2)).sum())  # digital silence is not noise
    if count < _LEAST_FRAMES:
        raise InputError("the noise recording is silent or too short: give at least 0.1 s of noise")
    if not np.isfinite(total).all():
        raise InputError("the noise recording holds NaN or infinity: repair it first")
    return total / count
