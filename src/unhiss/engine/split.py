"""A stage that splits each frame's power into speech and noise, for `unhiss.measure`."""

from __future__ import annotations

import numpy as np

from unhiss.kernels.maths import clip
from unhiss.native import Floats, State, Variable, kernel
from unhiss.stage.frame import SILENCE, Frame

COLUMNS = 4


class Split(State):
    """Records a row for each frame. `rows` must not run out.

    With n = 1 − the gain of (14) in each bin, the columns are the means of n |Y|² (the noise),
    n⁴ |Y|² (noise beyond doubt) and (1 − n)² |Y|² (the speech), and the probability of speech.
    Neither the complex filter nor `reduction_db` has any part in them.
    """

    rows: Floats
    row: Variable[int] = 0


@kernel
def split(state: Split, frame: Frame) -> None:
    noise, sure_noise, speech, audible = 0.0, 0.0, 0.0, 0
    for k in range(frame.bins):
        power = frame.power[k] * (0.5 if k == 0 else 1.0)  # 0 Hz has no mirror image
        share = 1.0 - clip(frame.gain[k], 0.0, 1.0)
        noise += share * power
        sure_noise += (share * share) * (share * share) * power
        speech += (1.0 - share) * (1.0 - share) * power
        audible |= frame.power[k] > SILENCE
    row, scale = state.rows[state.row * COLUMNS :], np.float32(audible) / np.float32(frame.bins - 1)
    row[0], row[1], row[2] = scale * noise, scale * sure_noise, scale * speech
    row[3] = frame.presence[0] if audible else 0.0
    state.row += 1
