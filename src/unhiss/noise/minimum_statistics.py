"""Martin's Minimum Statistics tracker (2001), with a choice of three control functions."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unhiss.framing import Framing
from unhiss.kernels.maths import clip, exp, larger, log, smaller, total
from unhiss.native import Floats, State, Variable, floats, inline, kernel
from unhiss.native.primitives import sqrt
from unhiss.noise.spp import START_FRAMES
from unhiss.settings import check_choice
from unhiss.stage.chain import Stage
from unhiss.stage.frame import MAX_SNR, MIN_SNR, Frame

SUBWINDOWS, SUBWINDOW_FRAMES = 8, 12  # U and V: the minimum is sought over 1.536 s
_WINDOW_FRAMES = SUBWINDOWS * SUBWINDOW_FRAMES
# Martin's M(n), at n = V and n = U·V.
_M_SUB, _M_WINDOW = np.interp([12, 96], [10, 15, 80, 120], [0.61, 0.668, 0.865, 0.89]).tolist()
_MOST_SMOOTHING, _LEAST_SMOOTHING = 0.96, 0.3
_MOST_MEMORY = 0.8
_UNSEEN = 1e36


class Control(NamedTuple):
    limited: bool  # Martin's limits and correction, on top of the MSE function
    logarithmic: bool  # the MMSE control function
    bias: float = 1.0  # a factor on Martin's compensation
    least_memory: float = 0.0  # of β, which smooths the moments of P
    most_inverse_q: float = 0.5


# Martin's compensation grows with the variance of P, and was derived for his own control function.
# MMSE lets P follow speech closely, and that variance would turn the speech into noise. So its
# variance is capped, and a fixed factor does the rest: the one with no bias on white noise.
CONTROLS = {
    "ms": Control(True, False),
    "ms-mse": Control(False, False),
    "ms-mmse": Control(False, True, bias=1.5, least_memory=0.8, most_inverse_q=0.02),
}


def control(smoothed_snr: ArrayLike, method: str = "ms-mmse") -> NDArray[np.float64]:
    """The smoothing factor α for γ̂, the smoothed periodogram over the noise PSD.

    For "ms" this is Martin's function without the two terms that depend on the whole frame.
    """
    check_choice("method", method, tuple(CONTROLS))
    snr = np.asarray(smoothed_snr, np.float64)
    if CONTROLS[method].logarithmic:
        return np.asarray(1 / (1 + 2 * np.abs(np.log(snr))))
    optimal = 1 / (1 + (snr - 1) ** 2)
    limited = np.maximum(_MOST_SMOOTHING * optimal, _LEAST_SMOOTHING)
    return np.asarray(limited if CONTROLS[method].limited else optimal)


class MinimumStatistics(State):
    limited: int
    logarithmic: int
    bias: float
    least_memory: float
    most_inverse_q: float
    recovery: float  # the hop over 64 ms
    noise_psd: Floats
    smoothed: Floats  # P
    smoothing: Floats  # α
    mean: Floats  # of P
    deviation: Floats  # of P
    inverse_q: Floats  # 1 / Q_eq
    minimum: Floats  # within this sub-window, compensated for the whole window
    sub_minimum: Floats  # the same, compensated for a sub-window
    rising: Floats  # 1 where the sub-window has held a local minimum
    ring: Floats  # the minima of the last U sub-windows
    correction: Variable[float]  # α_c
    frames: Variable[int] = 0


def minimum_statistics_tracker(framing: Framing, method: str) -> Stage:
    bins = framing.bins
    zeros = ("noise_psd", "smoothed", "smoothing", "mean", "deviation", "inverse_q", "rising")
    arrays: dict[str, Any] = {name: floats(bins) for name in zeros}
    state = MinimumStatistics(
        **CONTROLS[method]._asdict(),
        **arrays,
        recovery=framing.period / 0.064,
        minimum=floats(np.full(bins, _UNSEEN)),
        sub_minimum=floats(np.full(bins, _UNSEEN)),
        ring=floats(np.full(SUBWINDOWS * bins, _UNSEEN)),
        correction=1.0,
    )
    return Stage(track, state)


@kernel
def track(state: MinimumStatistics, frame: Frame) -> None:
    state.frames += 1
    if state.frames <= START_FRAMES:
        share = 1.0 / np.float32(state.frames)
        for k in range(frame.bins):
            mean = state.mean[k] + share * (frame.power[k] - state.mean[k])
            state.mean[k] = state.smoothed[k] = state.noise_psd[k] = mean
            state.deviation[k] = mean * sqrt(share)
    else:
        _control(state, frame)
        _search(state, frame.bins, _smooth(state, frame), state.frames - START_FRAMES - 1)
    for k in range(frame.bins):
        frame.noise_psd[k] = state.noise_psd[k]


@inline
def _control(state: MinimumStatistics, frame: Frame) -> None:
    bins, most, least = frame.bins, 1.0, 0.0
    if state.limited:
        power = total(state.smoothed, bins)
        lag = smaller(power / total(frame.power, bins), MAX_SNR) - 1.0
        state.correction = 0.7 * state.correction + 0.3 * larger(1.0 / (1.0 + lag * lag), 0.7)
        most = _MOST_SMOOTHING * state.correction
        snr = clip(power / total(state.noise_psd, bins), MIN_SNR, MAX_SNR)
        least = smaller(_LEAST_SMOOTHING, exp(-state.recovery * log(snr)))
    for k in range(bins):
        snr = clip(state.smoothed[k] / state.noise_psd[k], MIN_SNR, MAX_SNR)
        distance = 2.0 * abs(log(snr)) if state.logarithmic else (snr - 1.0) * (snr - 1.0)
        state.smoothing[k] = larger(most / (1.0 + distance), least)


@inline
def _smooth(state: MinimumStatistics, frame: Frame) -> Any:
    """Update P and its equivalent degrees of freedom. Returns the mean of 1 / Q_eq."""
    for k in range(frame.bins):
        alpha = state.smoothing[k]
        smoothed = alpha * state.smoothed[k] + (1.0 - alpha) * frame.power[k]
        # Reordered in float32, that sum can cancel to zero, but it lies between its two terms.
        state.smoothed[k] = larger(smoothed, smaller(state.smoothed[k], frame.power[k]))
    for k in range(frame.bins):
        beta = clip(state.smoothing[k] * state.smoothing[k], state.least_memory, _MOST_MEMORY)
        # Martin's two moments, as a variance relative to the noise, since P² overflows float32.
        noise, step = state.noise_psd[k], state.smoothed[k] - state.mean[k]
        old, new = smaller(state.deviation[k] / noise, MAX_SNR), smaller(abs(step) / noise, MAX_SNR)
        variance = beta * (old * old + (1.0 - beta) * new * new)
        state.mean[k] = beta * state.mean[k] + (1.0 - beta) * state.smoothed[k]
        state.deviation[k] = sqrt(variance) * noise
        state.inverse_q[k] = smaller(0.5 * variance, state.most_inverse_q)
    return total(state.inverse_q, frame.bins) / np.float32(frame.bins)


@inline
def _bias(inverse_q: Any, frames: int, m: Any) -> Any:
    """B_min: the mean of P over the mean of its minimum in `frames` frames."""
    return 1.0 + 2.0 * np.float32(frames - 1) * (1.0 - m) * inverse_q / (1.0 - 2.0 * m * inverse_q)


@inline
def _search(state: MinimumStatistics, bins: int, inverse_q: Any, frame_number: int) -> None:
    position = frame_number % SUBWINDOW_FRAMES
    is_inner, is_last = 0 < position < SUBWINDOW_FRAMES - 1, position == SUBWINDOW_FRAMES - 1
    common = state.bias * (1.0 + 2.12 * sqrt(inverse_q))
    flag = 1.0 if is_inner else 0.0
    for k in range(bins):
        power, sub_minimum, rising = (
            common * state.smoothed[k],
            state.sub_minimum[k],
            state.rising[k],
        )
        candidate = power * _bias(state.inverse_q[k], _WINDOW_FRAMES, _M_WINDOW)
        sub_candidate = power * _bias(state.inverse_q[k], SUBWINDOW_FRAMES, _M_SUB)
        lowered = candidate < state.minimum[k]
        state.minimum[k] = smaller(candidate, state.minimum[k])
        state.sub_minimum[k] = sub_candidate if lowered else sub_minimum
        state.rising[k] = flag if lowered else rising
    if is_inner:
        for k in range(bins):
            state.noise_psd[k] = smaller(state.noise_psd[k], state.sub_minimum[k])
    if not is_last:
        return
    # How far the noise may rise at once, as a power ratio: more, the steadier the spectrum is.
    slope = (
        8.0 if inverse_q < 0.03 else 4.0 if inverse_q < 0.05 else 2.0 if inverse_q < 0.06 else 1.2
    )
    slot = frame_number // SUBWINDOW_FRAMES % SUBWINDOWS
    for k in range(bins):
        ring = state.ring[k * SUBWINDOWS :]
        lowest = ring[slot] = state.minimum[k]
        for u in range(SUBWINDOWS):
            lowest = smaller(lowest, ring[u])
        if state.rising[k] and lowest < state.sub_minimum[k] < slope * lowest:
            lowest = state.sub_minimum[k]
            for u in range(SUBWINDOWS):
                ring[u] = lowest
        state.noise_psd[k], state.minimum[k], state.rising[k] = lowest, _UNSEEN, 0.0
