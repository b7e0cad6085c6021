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
    """An estimate of the speech PSD, and how far it can be trusted.

    Parameters
    ----------
    power : array, shape (frames, bins)
        |Y|², as from `abs(unhiss.framing.stft(audio, rate)) ** 2`.
    noise_psd : number or array, shape (bins,) or (frames, bins)
        In the units of `power`.
    rate : int
        The audio's sample rate in Hz.
    method : {"tcs", "moving-average"}
        The decision-directed estimate feeds on a gain, so it comes from `unhiss.analyze`.

    Returns
    -------
    speech_psd : float32 array, shape (frames, bins)
    q : float32 array, shape (frames,)
        The shape parameter Q of (11): about the number of periodograms that were averaged.

    Examples
    --------
    >>> import numpy as np
    >>> psd, q = estimate(np.full((9, 257), 4.0), 1.0, 16000, "moving-average")
    >>> round(float(psd[-1, 0]), 3), float(q[-1])
    (3.0, 5.0)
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
