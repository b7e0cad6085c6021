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
    """The noise PSD that a published tracker finds.

    Parameters
    ----------
    power : array, shape (frames, bins)
        |Y|², as from `abs(unhiss.framing.stft(audio, rate)) ** 2`.
    rate : int
        The audio's sample rate in Hz.
    method : {"spp", "ms", "ms-mse", "ms-mmse"}
        `docs/methods.md` describes each.

    Returns
    -------
    float32 array, shape (frames, bins)
        In the units of `power`. Through frames of digital silence the estimate holds.

    Examples
    --------
    >>> import numpy as np
    >>> float(track(np.full((50, 257), 4.0), 16000)[-1, 0])
    4.0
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
