"""The log-normal prior (12), fitted per frequency, and the stage that sets it to the speech level.

As published, μ is an absolute level, so the result would depend on the recording gain. Here it is
stored relative to the speech level, which is tracked as the audio arrives.
"""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unhiss.errors import InputError
from unhiss.framing import Framing
from unhiss.gain.weight import NEPERS_PER_DB
from unhiss.kernels.maths import clip, larger, log, total
from unhiss.native import Floats, State, Variable, floats, kernel
from unhiss.prior import file
from unhiss.prior.method import Prior, PriorStages
from unhiss.settings import Settings
from unhiss.stage.chain import Stage
from unhiss.stage.frame import MAX_SNR, MIN_SNR, Frame
from unhiss.tuning import Tuning

SPREAD_RANGE_DB = (3.0, 24.0)  # what the tables cover
# The speech level is the speech's power in this band, as a PSD spread evenly over 0 to 8 kHz.
_LEVEL_HZ = (60.0, 8000.0)


@dataclass(frozen=True, eq=False)
class FittedPrior(Prior):
    """μ and φ of (12) at each of `frequencies`, with μ in dB relative to the speech level."""

    frequencies: NDArray[np.float64]
    mean_db: NDArray[np.float64]
    spread_db: NDArray[np.float64]

    is_tuned = True

    def __post_init__(self) -> None:
        shapes = {np.shape(array) for array in (self.frequencies, self.mean_db, self.spread_db)}
        if len(shapes) > 1 or np.ndim(self.frequencies) != 1 or not len(self.frequencies):
            raise InputError("a prior needs one mean and one spread for each frequency")
        if not np.all(np.diff(self.frequencies) > 0):
            raise InputError("a prior's frequencies must rise")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `prior=` and `--prior` accept."""
        file.write(path, "fitted", asdict(self))

    def stages(self, settings: Settings, framing: Framing, frame: Frame) -> PriorStages:
        return _levelled(self, framing, settings.tuning)


def level_band(framing: Framing) -> tuple[int, int, float]:
    """The first bin, the number of bins, and the factor from their summed power to the level."""
    first, stop = np.searchsorted(framing.frequencies, _LEVEL_HZ, side="right")
    return int(first), int(stop - first), framing.rate / framing.size / _LEVEL_HZ[1]


class Levelled(State):
    relative_mean: Floats  # as a power ratio
    spread: Floats
    first: int
    count: int
    least_share: float
    least_snr: float  # keeps the prior ready for speech through a long pause
    level: Variable[float] = 0
    frames: Variable[float] = 0


def _levelled(prior: FittedPrior, framing: Framing, tuning: Tuning) -> PriorStages:
    """Past the last fitted frequency, the prior holds."""
    first, count, to_level = level_band(framing)
    mean_db: Any = np.interp(framing.frequencies, prior.frequencies, prior.mean_db)
    spread_db: Any = np.interp(framing.frequencies, prior.frequencies, prior.spread_db)
    hz = framing.frequencies
    mean_db += tuning.prior_tilt_db * np.log2(np.clip(hz, 250, 8000) / 1000)
    mean_db += tuning.prior_rumble_db * np.interp(hz, [50, 125], [1, 0])
    if tuning.prior_spread_db:
        spread_db[:] = tuning.prior_spread_db
    spread = np.clip(spread_db, *SPREAD_RANGE_DB) * NEPERS_PER_DB
    state = Levelled(
        relative_mean=floats(to_level * 10 ** ((mean_db + tuning.prior_shift_db) / 10)),
        spread=floats(spread),
        first=first,
        count=count,
        least_share=framing.period / tuning.level_seconds,
        least_snr=10 ** (tuning.level_floor_db / 10),
    )
    spreads = float(spread.min()), float(spread.max())
    return PriorStages(spreads, late=[Stage(follow_level, state)])


@kernel
def follow_level(state: Levelled, frame: Frame) -> None:
    noise = total(frame.noise_psd[state.first :], state.count)
    speech = larger(total(frame.power[state.first :], state.count) - noise, state.least_snr * noise)
    state.frames += 1.0
    level = state.level + larger(1.0 / state.frames, state.least_share) * (speech - state.level)
    state.level = level
    for k in range(frame.bins):
        snr = level * state.relative_mean[k] / frame.noise_psd[k]
        frame.prior_mean[k] = log(clip(snr, MIN_SNR, MAX_SNR))
        frame.prior_spread[k] = state.spread[k]
