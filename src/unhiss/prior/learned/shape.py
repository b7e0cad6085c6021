"""The learned prior's sizes and scales, which training and inference share."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from unhiss.gain.table import Design
from unhiss.gain.weight import NEPERS_PER_DB, RULES

# The trunk's bands: one a bin up to 2.2 kHz, where harmonics are resolved, then even in pitch.
BANDS = 128
UPPER_BANDS = 32  # from 8 to 24 kHz
ALL_BANDS = BANDS + UPPER_BANDS
BAND_HZ = np.r_[
    np.arange(71) * 31.25,
    np.geomspace(71 * 31.25, 8000, BANDS - 71),
    np.geomspace(8000, 24000, UPPER_BANDS + 1)[1:],
]

FEATURES = 4  # per band: power, posterior SNR, and the cosine and sine of the phase's advance
FEATURE_SCALE = 0.25  # per neper

GROUPS = 16  # neighbouring bands are processed together, by weights that all groups share
GROUP_BANDS = BANDS // GROUPS
CONTEXT = 4  # bands that a group also sees on each side
SEEN = GROUP_BANDS + 2 * CONTEXT
OUTPUTS = 4  # per band: the prior's mean and spread, and two terms of the noise correction
# The upper network reads each group's power and speech power, and its own bands' power and SNR.
UPPER_INPUTS = 2 * GROUPS + 2 * UPPER_BANDS

FILTER_BINS = 80  # the complex filter works up to 2.5 kHz
TAPS = 9  # three bins of three frames


class Patch(NamedTuple):
    """The neighbours that the complex filter sees, five bins wide."""

    frames: int
    ahead: int  # of them, those that follow the frame being filtered

    @property
    def inputs(self) -> int:
        """Three for each neighbour and two for the window, in whole vectors."""
        return 16 * self.frames


CAUSAL_PATCH = Patch(frames=3, ahead=0)

MEAN_SCALE = 4.0  # nepers of the prior's mean per unit of output
SPREADS = (3 * NEPERS_PER_DB, 14 * NEPERS_PER_DB)

# The network has seen the past frames, so they are not counted again: Q is 0 in (14).
DESIGN = Design(RULES["wiener"], "log-normal", counts=(1, 1), lowest_power=0, spreads=SPREADS)
