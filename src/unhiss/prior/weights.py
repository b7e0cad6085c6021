"""The network's stored weights, checked and rearranged for the kernels. Streams share them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from unhiss.native import State
from unhiss.native.matrix import Dense, dense
from unhiss.prior.shape import CONTEXT, GROUP_BANDS, GROUPS, OUTPUTS


class AcrossBands(State):
    squeeze: Dense
    gather: Dense
    scatter: Dense
    expand: Dense


class Weights(State):
    """The layers of `training.network.Network`, under the same names."""

    embed: Dense
    mixer: AcrossBands
    early: Dense  # an LSTM's four gates, from its input and hidden state side by side
    context: AcrossBands
    whole: Dense
    late: Dense
    head: Dense
    output: Dense


class LearnedPrior:
    """A network that predicts the prior. `unhiss.prior.load` makes one from a file."""

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self.arrays = arrays
        self.width = width = len(arrays["embed.weight"])
        self.hidden = hidden = len(arrays["context.gather.weight"])
        self.widest = GROUPS * 2 * (GROUP_BANDS + 2 * CONTEXT)  # the most values in any layer

        def shaped(name: str, *shape: int) -> Any:
            if arrays[name].shape != shape:
                raise ValueError(f"{name} has shape {arrays[name].shape}, not {shape}")
            return arrays[name]

        def layer(weight: Any, bias: Any, rows: int, inputs: int, outputs: int | None) -> Dense:
            # Kernels check no bounds, so every size in the file must fit its neighbours.
            if weight.shape != (outputs or len(weight), inputs):
                raise ValueError(f"a layer of shape {weight.shape} does not fit the network")
            self.widest = max(self.widest, rows * max(weight.shape))
            return dense(weight, bias, rows)

        def linear(name: str, rows: int, inputs: int, outputs: int | None = None) -> Dense:
            weight = arrays[f"{name}.weight"]
            return layer(weight, shaped(f"{name}.bias", len(weight)), rows, inputs, outputs)

        def lstm(name: str, rows: int, size: int) -> Dense:
            weight = np.hstack([arrays[f"{name}.weight_ih_l0"], arrays[f"{name}.weight_hh_l0"]])
            bias = shaped(f"{name}.bias_ih_l0", 4 * size) + shaped(f"{name}.bias_hh_l0", 4 * size)
            return layer(weight, bias, rows, 2 * size, 4 * size)

        def across(name: str) -> AcrossBands:
            squeeze = linear(f"{name}.squeeze", GROUPS, width)
            return AcrossBands(
                squeeze=squeeze,
                gather=linear(f"{name}.gather", 1, GROUPS * squeeze.outputs, hidden),
                scatter=linear(f"{name}.scatter", 1, hidden, GROUPS * squeeze.outputs),
                expand=linear(f"{name}.expand", GROUPS, squeeze.outputs, width),
            )

        seen = self.widest // GROUPS
        position = shaped("position", GROUPS, width)
        head = linear("head", GROUPS, width)
        self.weights = Weights(
            embed=layer(arrays["embed.weight"], position, GROUPS, seen, width),
            mixer=across("mixer"),
            early=lstm("early", GROUPS, width),
            context=across("context"),
            whole=lstm("whole", 1, hidden),
            late=lstm("late", GROUPS, width),
            head=head,
            output=linear("output", GROUPS, head.outputs, OUTPUTS * GROUP_BANDS),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process builds its own layers, since these hold addresses."""
        return type(self), (self.arrays,)
