"""A network's stored weights, checked and rearranged for the kernels. Streams share them.

The layers have the names that they have in `training.network`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from unhiss.kernels.matrix import TALL, Dense, dense
from unhiss.native import Floats, State, floats
from unhiss.prior.learned.shape import (
    CAUSAL_PATCH,
    FEATURES,
    FILTER_BINS,
    GROUP_BANDS,
    GROUPS,
    OUTPUTS,
    SEEN,
    TAPS,
    UPPER_BANDS,
    UPPER_INPUTS,
)


class AcrossBands(State):
    squeeze: Dense
    gather: Dense
    scatter: Dense
    expand: Dense


class TrunkWeights(State):
    embed: Dense
    mixer: AcrossBands
    early: Dense  # an LSTM's four gates, from its input and hidden state side by side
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


class FilterWeights(State):
    """Matrices are (outputs, inputs), and biases are (outputs, bins)."""

    context: Dense
    embed: Floats
    position: Floats
    hidden: Floats
    hidden_bias: Floats
    gate: Floats
    taps: Floats
    taps_bias: Floats


class Weights:
    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self._arrays = arrays
        self.widest = GROUPS * FEATURES * SEEN  # the most values in any layer
        self.trunk, self.upper = self._trunk(), self._upper()
        self.filter = self._filter(self.trunk.embed.outputs)
        self.is_filtered = bool(self.filter.taps.any())
        # Whether it expects the engine to take out a DC offset and to gate a steady floor.
        self.is_guarded = bool(self._array("guarded"))

    def _trunk(self) -> TrunkWeights:
        embed = self._array("embed.weight", None, FEATURES * SEEN)
        width, hidden = len(embed), len(self._arrays["context.gather.weight"])
        head = self._linear("head", GROUPS, width)
        return TrunkWeights(
            embed=self._dense(embed, self._array("position", GROUPS, width), GROUPS),
            mixer=self._across("mixer", width, hidden),
            early=self._lstm("early", GROUPS, width),
            context=self._across("context", width, hidden),
            whole=self._lstm("whole", 1, hidden),
            late=self._lstm("late", GROUPS, width),
            head=head,
            output=self._linear("output", GROUPS, head.outputs, OUTPUTS * GROUP_BANDS),
        )

    def _upper(self) -> UpperWeights:
        embed = self._linear("upper.embed", 1, UPPER_INPUTS)
        head = self._linear("upper.head", 1, embed.outputs)
        presence = self._array("upper.presence.weight", 1, head.outputs)
        return UpperWeights(
            embed=embed,
            memory=self._lstm("upper.memory", 1, embed.outputs),
            head=head,
            output=self._linear("upper.output", 1, head.outputs, OUTPUTS * UPPER_BANDS),
            presence=floats(np.r_[presence[0], self._array("upper.presence.bias", 1)]),
        )

    def _filter(self, trunk_width: int) -> FilterWeights:
        context = self._linear("filter.context", GROUPS, trunk_width)
        width, spare = context.outputs, (0, -2 * TAPS % TALL)
        self.widest = max(self.widest, FILTER_BINS * max(width, 2 * TAPS + TALL))

        def by_bin(bias: Any) -> Floats:
            return floats(np.broadcast_to(bias, (FILTER_BINS, bias.shape[-1])).T)

        return FilterWeights(
            context=context,
            embed=floats(self._array("filter.embed.weight", width, CAUSAL_PATCH.inputs)),
            position=by_bin(self._array("filter.position", FILTER_BINS, width)),
            hidden=floats(self._array("filter.hidden.weight", width, width)),
            hidden_bias=by_bin(self._array("filter.hidden.bias", width)),
            gate=floats(self._array("filter.gate.weight", width, CAUSAL_PATCH.inputs)),
            taps=floats(
                np.pad(self._array("filter.taps.weight", 2 * TAPS, width), (spare, (0, 0)))
            ),
            taps_bias=by_bin(np.pad(self._array("filter.taps.bias", 2 * TAPS), spare)),
        )

    def _across(self, name: str, width: int, hidden: int) -> AcrossBands:
        squeeze = self._linear(f"{name}.squeeze", GROUPS, width)
        return AcrossBands(
            squeeze=squeeze,
            gather=self._linear(f"{name}.gather", 1, GROUPS * squeeze.outputs, hidden),
            scatter=self._linear(f"{name}.scatter", 1, hidden, GROUPS * squeeze.outputs),
            expand=self._linear(f"{name}.expand", GROUPS, squeeze.outputs, width),
        )

    def _lstm(self, name: str, rows: int, size: int) -> Dense:
        weights = [self._array(f"{name}.weight_{of}_l0", 4 * size, size) for of in ("ih", "hh")]
        biases = [self._array(f"{name}.bias_{of}_l0", 4 * size) for of in ("ih", "hh")]
        return self._dense(np.hstack(weights), sum(biases), rows)

    def _linear(self, name: str, rows: int, inputs: int, outputs: int | None = None) -> Dense:
        weight = self._array(f"{name}.weight", outputs, inputs)
        return self._dense(weight, self._array(f"{name}.bias", len(weight)), rows)

    def _dense(self, weight: Any, bias: Any, rows: int) -> Dense:
        self.widest = max(self.widest, rows * max(weight.shape))
        return dense(weight, bias, rows)

    def _array(self, name: str, *shape: int | None) -> Any:
        """Kernels check no bounds, so every size in the file must fit its neighbours."""
        array = np.asarray(self._arrays[name])
        sizes = zip(array.shape, shape, strict=False)
        if array.ndim != len(shape) or not array.size or any(b not in (a, None) for a, b in sizes):
            raise ValueError(f"{name}, of shape {array.shape}, does not fit the network")
        return array
