"""Speech PSD estimators."""

from __future__ import annotations

from numpy.typing import ArrayLike

from unhiss.framing import Framing, framing_for
from unhiss.native import Floats
from unhiss.settings import check_choice, check_format
from unhiss.speech.cepstral import cepstral_smoothing
from unhiss.speech.moving_average import moving_average
from unhiss.stage.chain import Stage, replay
from unhiss.stage.frame import checked_powers, new_frame
from unhiss.tuning import PUBLISHED, Tuning

__all__ = ["estimate"]


def estimate(
    power: ArrayLike, noise_psd: ArrayLike, rate: int, method: str = "tcs"
) -> tuple[Floats, Floats]:
    """The speech PSD as (frames, bins) and its Q as (frames,), from |Y|² and the noise PSD.

    `method` is "tcs" or "moving-average". The decision-directed estimate feeds on a gain, so it
    comes from `unhiss.analyze`.
    """
    check_choice("method", method, ("tcs", "moving-average"))
    framing = framing_for(check_format(rate, 1)[0])
    frame = new_frame(framing.bins)
    inputs = checked_powers(framing.bins, power=power, noise_psd=noise_psd)
    stage, _ = estimator(method, framing, PUBLISHED)
    psd, q = replay([stage], frame, inputs, [frame.speech_psd, frame.q])
    return psd, q[:, 0]


def estimator(method: str, framing: Framing, tuning: Tuning) -> tuple[Stage, tuple[float, float]]:
    """The stage, and the range of its Q."""
    return cepstral_smoothing(framing, tuning) if method == "tcs" else moving_average(framing)
