"""Temporal cepstrum smoothing (Breithaupt et al., 2008) and its Q (Gerkmann and Martin, 2009)."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from unhiss.framing import Framing
from unhiss.kernels import fft as fourier
from unhiss.kernels.fft import Fft
from unhiss.kernels.maths import exp, larger, log
from unhiss.native import Floats, State, Variable, floats, inline, kernel
from unhiss.native.primitives import LANES, load, reverse, splat, store
from unhiss.stage.chain import Stage
from unhiss.stage.frame import Frame
from unhiss.tuning import Tuning

_PITCH_HZ = (70, 300)
_PITCH_SMOOTHING = 0.2
_NEIGHBOUR_COVARIANCE = 0.268  # κ: of the log power in adjacent bins, for square-root Hann
_EULER = 0.5772156649015329


class Cepstral(State):
    fft: Fft
    snr_floor: float
    bias: float
    fixed_q: float
    resting: Floats  # α_const
    relaxation: float
    pitch_smoothing: float
    pitch_threshold: float
    pitch_first: int
    pitch_count: int
    pitch_reach: int
    taps: int
    tap_weights: Floats
    variances: Floats  # each coefficient's share in the variance of the log spectrum
    smoothing: Floats  # α
    smoothed: Floats
    even: Floats
    transformed: Floats
    spare: Floats
    started: Variable[int] = 0


@lru_cache(maxsize=64)
def _constants(framing: Framing, tuning: Tuning) -> dict[str, Any]:
    rate, quefrency = framing.rate, np.arange(framing.bins)
    band = np.searchsorted([round(rate / 8000), round(rate / 800) - 1], quefrency)
    # Zero padding adds coefficients but no information, so the frame's length stands for N.
    angle = 2 * np.pi * quefrency / framing.length
    variances = 2 * (np.pi**2 / 6 + 2 * _NEIGHBOUR_COVARIANCE * np.cos(angle)) / framing.length
    variances[[0, framing.length // 2]] /= 2
    variances[framing.length // 2 + 1 :] = 0
    window = np.hamming(round(rate / 2000))
    first, last = round(rate / _PITCH_HZ[1]), round(rate / _PITCH_HZ[0])
    return {
        "snr_floor": 10 ** (tuning.cepstral_floor_db / 10),
        "bias": 10 ** (tuning.speech_bias_db / 10),
        "fixed_q": tuning.q or 0.0,
        "resting": floats(
            np.array([framing.smoothing(a) for a in tuning.cepstral_smoothing])[band]
        ),
        "relaxation": framing.smoothing(tuning.pitch_relaxation),
        "pitch_smoothing": framing.smoothing(_PITCH_SMOOTHING),
        "pitch_threshold": tuning.pitch_threshold * 16000 / rate,
        "pitch_first": first,
        "pitch_count": last - first + 1,
        "pitch_reach": round(rate / 8000),
        "taps": len(window),
        "tap_weights": floats(window / window.sum()),
        "variances": floats(variances),
    }


def cepstral_smoothing(framing: Framing, tuning: Tuning) -> tuple[Stage, tuple[float, float]]:
    """The stage, and the range of its Q."""
    constants = _constants(framing, tuning)
    state = Cepstral(
        **constants,
        fft=fourier.plan(framing.size),
        smoothing=floats(constants["resting"]),
        smoothed=floats(framing.bins),
        even=floats(framing.size),
        transformed=floats(framing.bins),
        spare=floats(framing.bins),
    )
    if tuning.q:
        return Stage(estimate, state), (tuning.q, tuning.q)
    resting = constants["resting"]
    unvoiced = float(_shape(np.sum(constants["variances"] * (1 - resting) / (1 + resting))))
    # Voiced frames are smoothed less. A pitch that keeps moving takes Q down to about a third.
    return Stage(estimate, state), (unvoiced / 3.5, unvoiced)


@inline
def _shape(variance: Any) -> Any:
    """The Q whose trigamma function is `variance`, by a series that is good to 1e-3 from Q = 1."""
    return 1.0 / variance + 0.5 - variance / 12.0 + variance**3 / (65.5 + 57.0 * variance**2 / 4.0)


@kernel
def _cosine_transform(state: Cepstral) -> None:
    """A DCT-I from the first half of `even` into `transformed`, as the DFT of its mirror image."""
    half = state.fft.half
    for n in range(0, half, LANES):
        store(state.even, half + n, reverse(load(state.even, half - n - (LANES - 1))))
    fourier.forward(state.fft, state.even, state.transformed, state.spare)


@inline
def _pitch(state: Cepstral, cepstrum: Floats) -> int:
    """The quefrency of the pitch peak, or 0 if the frame is unvoiced."""
    if not cepstrum[1] > 0.0:
        return 0
    start = cepstrum[state.pitch_first - state.taps // 2 :]
    for n in range(0, state.pitch_count, LANES):
        blurred = splat(0.0)
        for tap in range(state.taps):
            blurred += splat(state.tap_weights[tap]) * load(start, n + tap)
        store(state.spare, n, blurred)
    peak, height = 0, state.pitch_threshold
    for n in range(state.pitch_count):
        if state.spare[n] > height:
            peak, height = state.pitch_first + n, state.spare[n]
    return peak


@kernel
def estimate(state: Cepstral, frame: Frame) -> None:
    bins, alpha, cepstrum = frame.bins, state.smoothing, state.transformed
    scale = 0.5 / np.float32(state.fft.half)
    for k in range(bins):
        noise = frame.noise_psd[k]
        state.even[k] = scale * log(larger(frame.power[k] - noise, state.snr_floor * noise))
    _cosine_transform(state)

    for n in range(bins):
        alpha[n] = state.resting[n] + state.relaxation * (alpha[n] - state.resting[n])
    peak = _pitch(state, cepstrum)
    if peak:
        for n in range(peak - state.pitch_reach, peak + state.pitch_reach + 1):
            alpha[n] = state.pitch_smoothing
    memory = 1.0 if state.started else 0.0
    state.started = 1
    variance = 0.0
    for n in range(bins):
        smoothed = cepstrum[n] + memory * alpha[n] * (state.smoothed[n] - cepstrum[n])
        state.even[n] = state.smoothed[n] = smoothed
        variance += state.variances[n] * (1.0 - alpha[n]) / (1.0 + alpha[n])
    _cosine_transform(state)

    q = _shape(variance)
    # Smoothing logarithms lowers the mean. B = exp(ψ(Q) + 0.5772) / Q restores it.
    bias = state.bias * exp(_EULER - (0.5 + 1.0 / (12.0 * q)) / q)
    for k in range(bins):
        frame.speech_psd[k] = bias * exp(state.transformed[k])
    frame.q[0] = state.fixed_q if state.fixed_q else q
