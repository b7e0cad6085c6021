"""Turns the network's outputs per band into a prior and a corrected noise PSD per bin."""

from __future__ import annotations

from typing import Any

import numpy as np

from unhiss.framing import Framing
from unhiss.kernels.maths import clip, exp, sigmoid
from unhiss.native import Floats, Ints, State, floats, inline, kernel
from unhiss.native.primitives import WIDE, load_wide, store
from unhiss.prior.learned.bands import neighbours
from unhiss.prior.learned.shape import ALL_BANDS, FEATURE_SCALE, MEAN_SCALE, SPREADS
from unhiss.stage.chain import Stage
from unhiss.stage.frame import MAX_POWER, MAX_SNR, MIN_SNR, POWER_FLOOR, Frame

_LEAST_PRECISION, _PRECISION_RANGE = 1 / SPREADS[1], 1 / SPREADS[0] - 1 / SPREADS[1]


class Bins(State):
    log_snr: Floats  # the second of the features
    outputs: Floats
    below: Ints
    beyond: Floats
    bands: Floats  # rows: the mean, the precision 1/φ, and the log correction of the noise PSD


def bins_stage(framing: Framing, log_snr: Floats, outputs: Floats) -> Stage:
    below, beyond = neighbours(framing)
    state = Bins(
        log_snr=log_snr,
        outputs=outputs,
        below=below,
        beyond=beyond,
        bands=floats(3 * ALL_BANDS),
    )
    return Stage(to_bins, state)


@inline
def _between(bands: Floats, state: Bins, k: int) -> Any:
    lower = bands[np.uint32(state.below[k])]
    return lower + state.beyond[k] * (bands[1:][np.uint32(state.below[k])] - lower)


@kernel
def to_bins(state: Bins, frame: Frame) -> None:
    for band in range(0, ALL_BANDS, WIDE):
        outputs, bands = state.outputs[band:], state.bands[band:]
        store(bands, 0, MEAN_SCALE * load_wide(outputs, 0))
        sureness = sigmoid(load_wide(outputs, ALL_BANDS))
        store(bands, ALL_BANDS, _LEAST_PRECISION + _PRECISION_RANGE * sureness)
        # `follow` lets the corrected noise PSD rise to the band's power, as it must for a bang.
        follow = sigmoid(load_wide(outputs, 3 * ALL_BANDS))
        log_snr = load_wide(state.log_snr, band) * (1.0 / FEATURE_SCALE)
        store(bands, 2 * ALL_BANDS, load_wide(outputs, 2 * ALL_BANDS) + follow * log_snr)
    for k in range(frame.bins):
        frame.prior_mean[k] = _between(state.bands, state, k)
        frame.prior_spread[k] = _between(state.bands[ALL_BANDS:], state, k)
        frame.gain[k] = _between(state.bands[2 * ALL_BANDS :], state, k)  # borrowed for now
    for k in range(frame.bins):
        frame.prior_spread[k] = 1.0 / frame.prior_spread[k]
        frame.noise_psd[k] = clip(frame.noise_psd[k] * exp(frame.gain[k]), POWER_FLOOR, MAX_POWER)
        frame.speech_psd[k] = frame.noise_psd[k] * clip(exp(frame.prior_mean[k]), MIN_SNR, MAX_SNR)
