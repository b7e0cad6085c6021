"""A network that looks ahead, as a prior."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from unhiss.errors import InputError
from unhiss.framing import Framing
from unhiss.prior.learned.network import NetworkPrior, as_trained
from unhiss.prior.method import PriorStages
from unhiss.prior.studio.weights import Weights
from unhiss.settings import Settings
from unhiss.stage.frame import Frame

CANNOT_STREAM = (
    "`studio`, dereverb and keep look seconds ahead, so they cannot clean live audio: "
    "leave them out, or clean the whole recording with enhance"
)


class StudioPrior(NetworkPrior):
    """A network that hears in both directions. `unhiss.foresight` makes its stages."""

    preset = "studio"
    looks_ahead = True

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self.arrays, self.weights = arrays, Weights(arrays)

    def stages(self, settings: Settings, framing: Framing, frame: Frame) -> PriorStages:
        raise InputError(CANNOT_STREAM)

    def removes_offset(self, settings: Settings) -> bool:
        return as_trained(settings)
