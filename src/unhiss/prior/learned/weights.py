"""A network's stored weights, checked and rearranged for the kernels. Streams share them.

The layers have the names that they have in `training.network`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from unhiss.kernels.matrix import Dense
from unhiss.native import Floats, State, floats
from unhiss.prior.learned.shape import (
    CAUSAL_PATCH,
    FEATURES,
    GROUP_BANDS,
    GROUPS,
    OUTPUTS,
    SEEN,
    UPPER_BANDS,
    UPPER_INPUTS,
)
from unhiss.prior.learned.stored import Stored


class AcrossBands(State):
    squeeze: Dense
    gather: Dense
    scatter: Dense
    expand: Dense


class TrunkWeights(State):
    embed: Dense
    mixer: AcrossBands
    early: Dense
    context: AcrossBands
    whole: Dense
    late: Dense
    head: Dense
    output: Dense


class UpperWeights(State):
    embed: Dense
    memory: Dense
    head: Dense
    output: Dense
    presence: Floats  # the weights, then the bias


class Weights(Stored):
    def __init__(self, arrays: Mapping[str, Any]) -> None:
        super().__init__(arrays)
        self.trunk, self.upper = self._trunk(), self._upper()
        self.filter = self.filter_weights(self.trunk.embed.outputs, CAUSAL_PATCH)
        self.is_filtered = bool(self.filter.taps.any())
        # Whether it expects the engine to take out a DC offset and to gate a steady floor.
        self.is_guarded = bool(self.array("guarded"))

    def _trunk(self) -> TrunkWeights:
        embed = self.array("embed.weight", None, FEATURES * SEEN)
        width, hidden = len(embed), len(self._arrays["context.gather.weight"])
        head = self.linear("head", GROUPS, width)
        return TrunkWeights(
            embed=self.dense(embed, self.array("position", GROUPS, width), GROUPS),
            mixer=self._across("mixer", width, hidden),
            early=self.lstm("early", GROUPS, width),
            context=self._across("context", width, hidden),
            whole=self.lstm("whole", 1, hidden),
            late=self.lstm("late", GROUPS, width),
            head=head,
            output=self.linear("output", GROUPS, head.outputs, OUTPUTS * GROUP_BANDS),
        )

    def _upper(self) -> UpperWeights:
        embed = self.linear("upper.embed", 1, UPPER_INPUTS)
        head = self.linear("upper.head", 1, embed.outputs)
        presence = self.array("upper.presence.weight", 1, head.outputs)
        return UpperWeights(
            embed=embed,
            memory=self.lstm("upper.memory", 1, embed.outputs),
            head=head,
            output=self.linear("upper.output", 1, head.outputs, OUTPUTS * UPPER_BANDS),
            presence=floats(np.r_[presence[0], self.array("upper.presence.bias", 1)]),
        )

    def _across(self, name: str, width: int, hidden: int) -> AcrossBands:
        squeeze = self.linear(f"{name}.squeeze", GROUPS, width)
        return AcrossBands(
            squeeze=squeeze,
            gather=self.linear(f"{name}.gather", 1, GROUPS * squeeze.outputs, hidden),
            scatter=self.linear(f"{name}.scatter", 1, hidden, GROUPS * squeeze.outputs),
            expand=self.linear(f"{name}.expand", GROUPS, squeeze.outputs, width),
        )
