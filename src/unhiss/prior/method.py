"""What the engine asks of any kind of prior, and the kind that needs no data."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from unhiss.framing import Framing
from unhiss.settings import Settings
from unhiss.stage.frame import Frame


class PriorStages(NamedTuple):
    spreads: tuple[float, float] = (1.0, 1.0)  # the range of φ, in nepers
    early: Sequence[Any] = ()  # straight after the noise tracker, whose PSD they may correct
    late: Sequence[Any] = ()  # after the speech PSD estimate
    after_gain: Sequence[Any] = ()


class Prior(ABC):
    """A method that supplies the prior on the true speech PSD."""

    preset = "classic"  # the default preset when this prior is chosen
    density = "log-normal"
    needs_speech_psd = True
    looks_ahead = False  # if it does, `unhiss.foresight` runs it
    is_tuned = False  # whether `Tuning`'s absent speech and uncertain noise PSD apply

    @abstractmethod
    def stages(self, settings: Settings, framing: Framing, frame: Frame) -> PriorStages:
        """Fresh stages that write the prior into `frame`."""

    def removes_offset(self, settings: Settings) -> bool:
        """Whether the engine should take a DC offset out before the stages see the audio."""
        return False


class UniformPrior(Prior):
    """Every speech PSD is as likely as any other."""

    density = "uniform"

    def stages(self, settings: Settings, framing: Framing, frame: Frame) -> PriorStages:
        frame.prior_spread[:] = float("inf")
        return PriorStages()
