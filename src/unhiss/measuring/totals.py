"""Passages added up, in a fixed size."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from unhiss.measuring.passage import Passage

_STEP_DB = 0.5
_THRESHOLDS_DB = np.arange(-240, 240, _STEP_DB)
_MARGIN_DB = 15.9  # of P.56: the active level over the envelope's threshold


@dataclass
class Totals:
    """Counts of frames, and sums of their powers. Pairs are (before, after)."""

    frames: int = 0
    audible: int = 0
    pauses: int = 0
    noise: float = 0.0
    whole: NDArray[np.float64] = field(default_factory=lambda: np.zeros(2))
    speech: NDArray[np.float64] = field(default_factory=lambda: np.zeros(2))
    envelopes: NDArray[np.int64] = field(default_factory=lambda: np.zeros(len(_THRESHOLDS_DB), int))

    def add(self, passage: Passage) -> None:
        self.frames += len(passage.before)
        self.audible += int(np.count_nonzero(passage.before))
        self.pauses += int(np.count_nonzero(passage.is_pause))
        self.noise += float(passage.noise.sum())
        self.whole += passage.before.sum(), passage.after.sum()
        self.speech += passage.speech_before.sum(), passage.speech_after.sum()
        steps = (10 * np.log10(passage.envelope + 1e-30) - _THRESHOLDS_DB[0]) / _STEP_DB
        size = len(_THRESHOLDS_DB)
        self.envelopes += np.bincount(steps.clip(0, size - 1).astype(int), minlength=size)

    def active_frames(self) -> int:
        """The frames in which speech is active, by ITU-T P.56, method B."""
        if not self.speech[0]:
            return 0
        above = np.maximum(self.envelopes[::-1].cumsum()[::-1], 1)
        margins_db = 10 * np.log10(self.speech[0] / above) - _THRESHOLDS_DB
        return int(above[np.argmax(margins_db <= _MARGIN_DB)])
