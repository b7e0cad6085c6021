"""A trained network as a prior, and the order of its stages."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from unhiss.framing import Framing
from unhiss.prior.learned.bins import bins_stage
from unhiss.prior.learned.complex_filter import addition_stage, can_filter, filter_stage
from unhiss.prior.learned.features import feature_stage
from unhiss.prior.learned.floor import floor_stage
from unhiss.prior.learned.shape import ALL_BANDS, CAUSAL_PATCH, SPREADS
from unhiss.prior.learned.trunk import trunk_stage
from unhiss.prior.learned.upper import upper_stage
from unhiss.prior.learned.weights import Weights
from unhiss.prior.method import Prior, PriorStages
from unhiss.settings import Settings
from unhiss.stage.frame import Frame


class NetworkPrior(Prior):
    """A network that predicts the prior. `unhiss.prior.load` makes one from a file."""

    needs_speech_psd = False
    arrays: Mapping[str, Any]

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process builds its own layers, since these hold addresses."""
        return type(self), (self.arrays,)


class LearnedPrior(NetworkPrior):
    """A network that hears only the past."""

    preset = "learned"

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self.arrays, self._weights = arrays, Weights(arrays)

    def stages(self, settings: Settings, framing: Framing, frame: Frame) -> PriorStages:
        weights = self._weights
        measure, features = feature_stage(framing, frame.channels)
        predict, trunk = trunk_stage(weights, features.values)
        guard = [floor_stage(features, trunk)] if weights.is_guarded else []
        to_bins = bins_stage(framing, features.values[ALL_BANDS:], trunk.outputs)
        early = [measure, predict, upper_stage(weights, trunk), *guard, to_bins]
        if not (weights.is_filtered and can_filter(framing) and as_trained(settings)):
            return PriorStages(SPREADS, early)
        refine, added = filter_stage(
            weights.filter, CAUSAL_PATCH, framing, frame.channels, trunk.groups
        )
        return PriorStages(SPREADS, early, after_gain=[refine, addition_stage(added)])

    def removes_offset(self, settings: Settings) -> bool:
        return self._weights.is_guarded and as_trained(settings)


def as_trained(settings: Settings) -> bool:
    """Whether the gain is that of (14). Whoever chooses another gain gets that gain alone."""
    chosen = settings.estimator, settings.uncertainty, settings.speech_psd
    return chosen == ("wiener", "nonlinear", None)
