"""Noise tracking by speech presence probability (Gerkmann and Hendriks, 2012)."""

from __future__ import annotations

import numpy as np

from unhiss.framing import Framing
from unhiss.kernels.maths import exp, larger, smaller
from unhiss.native import Floats, State, Variable, floats, kernel
from unhiss.noise.start import DOUBT_FRAMES, Start, new_start, shave_harmonics, trust, youthful_step
from unhiss.noise.steps import Steps, follow_steps, new_steps
from unhiss.stage.chain import Stage
from unhiss.stage.frame import Frame
from unhiss.tuning import PUBLISHED, Tuning

START_FRAMES = 5
_PRESENT_SNR = 10**1.5  # the SNR taken as typical where speech is present
_STUCK = 0.99


class Spp(State):
    noise_psd: Floats
    first_mean: Floats  # of the first frames
    mean_presence: Floats
    presence_smoothing: float
    smoothing: float
    bias: float
    follows_steps: int
    steps: Steps
    start: Start
    frames: Variable[int] = 0


def spp_tracker(framing: Framing, tuning: Tuning = PUBLISHED) -> Stage:
    state = Spp(
        noise_psd=floats(framing.bins),
        mean_presence=floats(np.full(framing.bins, 0.5)),
        presence_smoothing=framing.smoothing(0.9),
        smoothing=framing.smoothing(tuning.noise_smoothing),
        bias=10 ** (tuning.noise_bias_db / 10),
        follows_steps=tuning.noise_steps,
        steps=new_steps(framing),
        start=new_start(framing, tuning.start_doubt_db),
        first_mean=floats(framing.bins),
    )
    return Stage(track, state)


@kernel
def track(state: Spp, frame: Frame) -> None:
    noise, power, mean_presence = state.noise_psd, frame.power, state.mean_presence
    state.frames += 1
    age = np.float32(state.frames)
    if state.frames <= START_FRAMES:
        # The publication starts from the mean of the first frames; a stream forms it as it goes.
        for k in range(frame.bins):
            state.first_mean[k] += (power[k] - state.first_mean[k]) / age
            noise[k] = state.first_mean[k]
        if state.follows_steps:
            shave_harmonics(state.start, state.first_mean, noise, age)
    else:
        step = 1.0 - state.smoothing
        if state.follows_steps:
            step = larger(step, youthful_step(age))
        for k in range(frame.bins):
            evidence = power[k] / noise[k] * (_PRESENT_SNR / (1.0 + _PRESENT_SNR))
            odds = (1.0 + _PRESENT_SNR) * exp(-smaller(evidence, 40.0))
            absence = odds / (1.0 + odds)
            mean = mean_presence[k]
            mean += (1.0 - state.presence_smoothing) * (1.0 - absence - mean)
            mean_presence[k] = mean
            if mean > _STUCK and absence < 1.0 - _STUCK:
                absence = 1.0 - _STUCK
            noise[k] += step * absence * (power[k] - noise[k])
    if state.follows_steps:
        follow_steps(state.steps, power, noise, age)
    scale = state.bias
    if state.frames < DOUBT_FRAMES and state.start.depth:
        scale *= trust(state.start, power, age)
    for k in range(frame.bins):
        frame.noise_psd[k] = scale * noise[k]
