"""Ephraim and Malah's decision-directed speech PSD. Being nonlinear, it has no Q."""

from __future__ import annotations

from unhiss.framing import Framing
from unhiss.kernels.maths import larger
from unhiss.native import Floats, State, floats, kernel
from unhiss.stage.chain import Stage
from unhiss.stage.frame import Frame

_SNR_FLOOR = 10**-2.5


class DecisionDirected(State):
    smoothing: float
    last_speech: Floats  # |Ŝ|² of the previous frame


def decision_directed(framing: Framing) -> tuple[Stage, Stage]:
    """The stage, and one to run after the gain, which remembers the speech estimate."""
    state = DecisionDirected(smoothing=framing.smoothing(0.98), last_speech=floats(framing.bins))
    return Stage(estimate, state), Stage(remember, state)


@kernel
def estimate(state: DecisionDirected, frame: Frame) -> None:
    for k in range(frame.bins):
        noise = frame.noise_psd[k]
        instantaneous = larger(frame.power[k] - noise, 0.0)
        psd = state.smoothing * state.last_speech[k] + (1.0 - state.smoothing) * instantaneous
        frame.speech_psd[k] = larger(psd, _SNR_FLOOR * noise)


@kernel
def remember(state: DecisionDirected, frame: Frame) -> None:
    for k in range(frame.bins):
        state.last_speech[k] = frame.gain[k] * frame.gain[k] * frame.power[k]
