"""A trained network as a prior, and the order of its stages."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from unhiss.framing import Framing
from unhiss.prior.learned.bins import bins_stage
from unhiss.prior.learned.complex_filter import filter_stages
from unhiss.prior.learned.features import feature_stage
from unhiss.prior.learned.floor import floor_stage
from unhiss.prior.learned.shape import SPREADS
from unhiss.prior.learned.trunk import trunk_stage
from unhiss.prior.learned.upper import upper_stage
from unhiss.prior.learned.weights import Weights
from unhiss.prior.method import Prior, PriorStages
from unhiss.settings import Settings
from unhiss.stage.frame import Frame


class LearnedPrior(Prior):
    """A network that predicts the prior. `unhiss.prior.load` makes one from a file."""

    preset = "learned"
    needs_speech_psd = False

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self.arrays, self._weights = arrays, Weights(arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process builds its own layers, since these hold addresses."""
        return type(self), (self.arrays,)

    def stages(self, settings: Settings, framing: Framing, frame: Frame) -> PriorStages:
        weights = self._weights
        measure, features = feature_stage(framing, frame.channels)
        predict, trunk = trunk_stage(weights, features.values)
        guard = [floor_stage(features, trunk)] if weights.is_guarded else []
        early = [measure, predict, upper_stage(weights, trunk), *guard, bins_stage(framing, trunk)]
        after = filter_stages(weights, framing, frame.channels, trunk)
        return PriorStages(SPREADS, early, after_gain=after if _as_trained(settings) else ())

    def removes_offset(self, settings: Settings) -> bool:
        return self._weights.is_guarded and _as_trained(settings)


def _as_trained(settings: Settings) -> bool:
    """Whether the gain is that of (14). Whoever chooses another gain gets that gain alone."""
    chosen = settings.estimator, settings.uncertainty, settings.speech_psd
    return chosen == ("wiener", "nonlinear", None)
