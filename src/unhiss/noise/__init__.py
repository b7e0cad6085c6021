"""Noise PSD trackers."""

from __future__ import annotations

from numpy.typing import ArrayLike

from unhiss.framing import Framing, framing_for
from unhiss.native import Floats
from unhiss.noise.minimum_statistics import minimum_statistics_tracker
from unhiss.noise.spp import spp_tracker
from unhiss.settings import CHOICES, check_choice, check_format
from unhiss.stage.chain import Stage, replay
from unhiss.stage.frame import checked_powers, new_frame
from unhiss.tuning import PUBLISHED, Tuning

__all__ = ["track"]


def track(power: ArrayLike, rate: int, method: str = "spp") -> Floats:
    """The noise PSD that a published tracker finds in |Y|², both as (frames, bins).

    `power` is `abs(unhiss.framing.stft(audio, rate)) ** 2`. `method` is "spp", "ms", "ms-mse" or
    "ms-mmse". Through frames of digital silence the estimate holds.
    """
    check_choice("method", method, CHOICES["noise_tracker"])
    framing = framing_for(check_format(rate, 1)[0])
    frame = new_frame(framing.bins)
    inputs = checked_powers(framing.bins, power=power)
    return replay([tracker(method, framing, PUBLISHED)], frame, inputs, [frame.noise_psd])[0]


def tracker(method: str, framing: Framing, tuning: Tuning) -> Stage:
    if method == "spp":
        return spp_tracker(framing, tuning)
    return minimum_statistics_tracker(framing, method)
