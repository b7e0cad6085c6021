"""What the network sees. Nothing here depends on the recording's level."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from unhiss.framing import Framing
from unhiss.kernels.maths import larger, log, total
from unhiss.native import Floats, State, Variable, floats, inline, kernel
from unhiss.native.primitives import LANES, sqrt
from unhiss.prior.learned.bands import BandFilters, band_filters, band_means
from unhiss.prior.learned.shape import ALL_BANDS, BAND_HZ, BANDS, FEATURE_SCALE, FEATURES
from unhiss.stage.chain import Stage
from unhiss.stage.frame import Frame

LEAST_POWER = 1e-8  # relative to the level. Bands above the Nyquist frequency sit here.
CENTRE = 4.0  # nepers; brings the typical band to zero
_LEVEL_SECONDS = 1.5
_PHASE_BANDS = 64  # up to 2 kHz, where the phase's advance gives a harmonic's exact frequency
_PHASE_BINS = 128  # covers them at the closest spacing of bins
_PHASE_SNR = 3.0  # at this posterior SNR the phase counts half


class Features(State):
    filters: BandFilters
    values: Floats  # the result: `FEATURES` rows of `ALL_BANDS`
    power: Floats
    noise: Floats
    previous: Floats  # the last frame's lowest bins: real, then imaginary, for each channel
    previous_amplitude: Floats
    advance: Floats  # this frame times the last one's conjugate, by bin
    expected: Floats  # the cosine, then the sine, of each band's own advance
    tile: Floats
    least_share: float
    level: Variable[float] = 0  # a running mean of the amplitude
    frames: Variable[float] = 0


def feature_stage(framing: Framing, channels: int = 1) -> tuple[Stage, Features]:
    state = Features(
        filters=band_filters(framing),
        values=floats(FEATURES * ALL_BANDS),
        power=floats(ALL_BANDS),
        noise=floats(ALL_BANDS),
        previous=floats(2 * channels * _PHASE_BINS),
        previous_amplitude=floats(_PHASE_BANDS),
        advance=floats(2 * _PHASE_BINS),
        expected=_expected_advance(framing),
        tile=floats(LANES * LANES),
        least_share=framing.period / _LEVEL_SECONDS,
    )
    return Stage(measure, state), state


@lru_cache(maxsize=64)
def _expected_advance(framing: Framing) -> Floats:
    angles = 2 * np.pi * framing.period * BAND_HZ[:_PHASE_BANDS]
    return floats(np.r_[np.cos(angles), np.sin(angles)])


@inline
def _measure_advance(state: Features, frame: Frame) -> None:
    real, imaginary = state.advance, state.advance[_PHASE_BINS:]
    for k in range(2 * _PHASE_BINS):
        real[k] = 0.0
    for channel in range(frame.channels):
        now = frame.spectrum[2 * channel * frame.gap :]
        then = state.previous[2 * channel * _PHASE_BINS :]
        for k in range(_PHASE_BINS):
            a, b, c, d = now[k], now[frame.gap + k], then[k], then[_PHASE_BINS + k]
            real[k] += a * c + b * d
            imaginary[k] += b * c - a * d
            then[k], then[_PHASE_BINS + k] = a, b
    cosine, sine = state.values[2 * ALL_BANDS :], state.values[3 * ALL_BANDS :]
    band_means(state.filters, real, cosine, _PHASE_BANDS, state.tile)
    band_means(state.filters, imaginary, sine, _PHASE_BANDS, state.tile)
    for band in range(_PHASE_BANDS):
        power, amplitude = state.power[band], sqrt(state.power[band])
        size = np.float32(frame.channels) * amplitude * state.previous_amplitude[band]
        weight = power / (power + _PHASE_SNR * state.noise[band]) / larger(size, 1e-30)
        a, b = cosine[band] * weight, sine[band] * weight
        c, d = state.expected[band], state.expected[_PHASE_BANDS + band]
        cosine[band], sine[band] = a * c + b * d, b * c - a * d
        state.previous_amplitude[band] = amplitude


@kernel
def measure(state: Features, frame: Frame) -> None:
    band_means(state.filters, frame.power, state.power, ALL_BANDS, state.tile)
    band_means(state.filters, frame.noise_psd, state.noise, ALL_BANDS, state.tile)
    # The lowest three bands hold rumble and DC offset, which say nothing about the speech level.
    amplitude = sqrt(total(state.power[3:], BANDS - 3) / np.float32(BANDS - 3))
    state.frames += 1.0
    state.level += larger(1.0 / state.frames, state.least_share) * (amplitude - state.level)
    scale = 1.0 / (state.level * state.level)
    for band in range(ALL_BANDS):
        power = log(state.power[band] * scale + LEAST_POWER)
        state.values[band] = FEATURE_SCALE * (power + CENTRE)
        state.values[ALL_BANDS + band] = FEATURE_SCALE * (
            power - log(state.noise[band] * scale + LEAST_POWER)
        )
    _measure_advance(state, frame)
