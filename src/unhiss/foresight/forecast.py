"""From what was heard of one lane in one piece, to what the cleaning stream is to be told."""

from __future__ import annotations

from typing import Any

import numpy as np

from unhiss.engine.pipeline import Pipeline
from unhiss.foresight.steps import LOW_BINS, Forecast, Heard
from unhiss.gain.lookup import lookup_stage
from unhiss.gain.weight import MODELS
from unhiss.native import floats
from unhiss.prior.learned.bins import bins_stage
from unhiss.prior.learned.complex_filter import can_filter, filter_stage
from unhiss.prior.learned.features import CENTRE
from unhiss.prior.learned.network import as_trained
from unhiss.prior.learned.shape import BANDS, DESIGN, FEATURE_SCALE, FILTER_BINS
from unhiss.prior.studio.piece import Piece
from unhiss.prior.studio.topology import PATCH, predict
from unhiss.prior.studio.weights import Weights
from unhiss.stage.chain import replay, tap
from unhiss.stage.frame import SILENCE, new_frame


def forecast(pipeline: Pipeline, weights: Weights, piece: Piece, heard: Heard) -> Forecast:
    """A row for each of `heard`'s, of which there must be some."""
    wish = np.array([pipeline.settings.dereverb], np.float32)
    outputs, presence, music, groups = predict(piece, heard.features[:, None], wish)
    outputs, log_snr = outputs.reshape(len(outputs), -1), heard.features[:, 1]
    if can_filter(pipeline.framing) and as_trained(pipeline.settings):
        added = _added(pipeline, weights, heard, outputs, groups.reshape(len(groups), -1))
    else:
        added = np.zeros((len(outputs), heard.spectrum.shape[1] * FILTER_BINS), np.float32)
    power = np.exp(heard.features[:, -1, 3:BANDS] / FEATURE_SCALE - CENTRE)
    presence, music = (0.5 + 0.5 * np.tanh(0.5 * odds[:, 0]) for odds in (presence, music))
    return Forecast(outputs, log_snr, added, presence, np.zeros_like(music), music, power)


def _added(pipeline: Pipeline, weights: Weights, heard: Heard, outputs: Any, groups: Any) -> Any:
    """The complex filter's part. It needs the gains of later frames, so (14) runs here too."""
    framing, channels = pipeline.framing, heard.spectrum.shape[1] // 2
    frame = new_frame(LOW_BINS, channels)
    rows = [_longer(heard.features[:, 1]), _longer(outputs), _longer(groups, PATCH.ahead)]
    log_snr, prior, states = live = [floats(each.shape[1]) for each in rows]
    refine, added = filter_stage(weights.filter, PATCH, framing, channels, states)
    stages = [tap(*pair, feeds=True) for pair in zip(live, rows, strict=True)]
    lookup = lookup_stage(DESIGN, MODELS["nonlinear"], frame.gain)
    stages += [bins_stage(framing, log_snr, prior), lookup, refine]
    spectrum = np.zeros((len(outputs) + PATCH.ahead, 2 * channels, frame.gap), np.float32)
    spectrum[: len(outputs), :, :LOW_BINS] = heard.spectrum
    inputs = {
        "power": np.maximum(_longer(heard.power), 2 * SILENCE),  # so that no frame is skipped
        "noise_psd": _longer(heard.noise_psd),
        "spectrum": spectrum.reshape(len(spectrum), -1),
    }
    return replay(stages, frame, inputs, [added])[0][PATCH.ahead :]


def _longer(rows: Any, lag: int = 0) -> Any:
    """`rows` with `lag` rows of zeros before them, and the rest of `PATCH.ahead` after."""
    result = np.zeros((len(rows) + PATCH.ahead, rows.shape[1]), np.float32)
    result[lag : lag + len(rows)] = rows
    return result
