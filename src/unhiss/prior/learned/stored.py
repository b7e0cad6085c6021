"""Reads layers out of a network's stored arrays, checked and rearranged for the kernels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from unhiss.kernels.matrix import TALL, Dense, dense
from unhiss.native import Floats, State, floats
from unhiss.prior.learned.shape import FILTER_BINS, GROUPS, TAPS, Patch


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


class Stored:
    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self._arrays = arrays
        self.widest = 0  # the most values in any layer so far

    def filter_weights(self, trunk_width: int, patch: Patch) -> FilterWeights:
        context = self.linear("filter.context", GROUPS, trunk_width)
        width, spare = context.outputs, (0, -2 * TAPS % TALL)

        def by_bin(bias: Any) -> Floats:
            return floats(np.broadcast_to(bias, (FILTER_BINS, bias.shape[-1])).T)

        return FilterWeights(
            context=context,
            embed=floats(self.array("filter.embed.weight", width, patch.inputs)),
            position=by_bin(self.array("filter.position", FILTER_BINS, width)),
            hidden=floats(self.array("filter.hidden.weight", width, width)),
            hidden_bias=by_bin(self.array("filter.hidden.bias", width)),
            gate=floats(self.array("filter.gate.weight", width, patch.inputs)),
            taps=floats(np.pad(self.array("filter.taps.weight", 2 * TAPS, width), (spare, (0, 0)))),
            taps_bias=by_bin(np.pad(self.array("filter.taps.bias", 2 * TAPS), spare)),
        )

    def lstm(self, name: str, rows: int, size: int, inputs: int = 0, suffix: str = "") -> Dense:
        """Its four gates, from its input and hidden state side by side."""
        widths = {"ih": inputs or size, "hh": size}
        weights = [
            self.array(f"{name}.weight_{k}_l0{suffix}", 4 * size, n) for k, n in widths.items()
        ]
        biases = [self.array(f"{name}.bias_{k}_l0{suffix}", 4 * size) for k in widths]
        return self.dense(np.hstack(weights), sum(biases), rows)

    def linear(self, name: str, rows: int, inputs: int, outputs: int | None = None) -> Dense:
        weight = self.array(f"{name}.weight", outputs, inputs)
        return self.dense(weight, self.array(f"{name}.bias", len(weight)), rows)

    def dense(self, weight: Any, bias: Any, rows: int) -> Dense:
        self.widest = max(self.widest, rows * max(weight.shape))
        return dense(weight, bias, rows)

    def array(self, name: str, *shape: int | None) -> Any:
        """Kernels check no bounds, so every size in the file must fit its neighbours."""
        array = np.asarray(self._arrays[name])
        sizes = zip(array.shape, shape, strict=False)
        if array.ndim != len(shape) or not array.size or any(b not in (a, None) for a, b in sizes):
            raise ValueError(f"{name}, of shape {array.shape}, does not fit the network")
        return array
