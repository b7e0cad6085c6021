"""The network in torch. `unhiss.prior.learned` holds its twin in kernels."""

from __future__ import annotations

from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, relu

from training.batches import Batch
from unhiss.framing import Framing
from unhiss.prior.learned.features import CENTRE, LEAST_POWER
from unhiss.prior.learned.patches import filter_groups
from unhiss.prior.learned.shape import (
    BANDS,
    CAUSAL_PATCH,
    CONTEXT,
    FEATURE_SCALE,
    FEATURES,
    FILTER_BINS,
    GROUP_BANDS,
    GROUPS,
    MEAN_SCALE,
    OUTPUTS,
    SEEN,
    TAPS,
    UPPER_BANDS,
    UPPER_INPUTS,
    Patch,
)
from unhiss.prior.studio.topology import Prediction

Memory = dict[str, Any]  # each LSTM's (hidden, cell); empty at the start


def new_lstm(inputs: int, size: int, both_ways: bool = False) -> nn.LSTM:
    """An LSTM whose forget gates start with memories of 1 to 20 frames."""
    lstm = nn.LSTM(inputs, size, bidirectional=both_ways)
    with torch.no_grad():
        for name, bias in lstm.named_parameters():
            if name.startswith("bias_hh"):
                gates = bias.view(4, -1)
                gates[1] = torch.linspace(0, 3, size)
                gates[0] = -0.5 * gates[1]
    return lstm


class AcrossBands(nn.Module):
    """Squeezes every group into one vector, transforms it, and hands each group its share back."""

    def __init__(self, width: int, squeezed: int, hidden: int) -> None:
        super().__init__()
        self.squeeze = nn.Linear(width, squeezed)
        self.gather = nn.Linear(GROUPS * squeezed, hidden)
        self.scatter = nn.Linear(hidden, GROUPS * squeezed)
        self.expand = nn.Linear(squeezed, width)

    def inward(self, x: Tensor) -> Tensor:
        return relu(self.gather(self.squeeze(x).flatten(2)))

    def outward(self, x: Tensor) -> Tensor:
        result: Tensor = self.expand(self.scatter(x).unflatten(2, (GROUPS, -1)))
        return result


class Upper(nn.Module):
    """The prior above 8 kHz and the presence of speech, from what the trunk took for speech.

    It reads powers, and none of the trunk's hidden state, so it fits any trunk.
    """

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.embed = nn.Linear(UPPER_INPUTS, width)
        self.memory = new_lstm(width, width)
        self.head = nn.Linear(width, 2 * width)
        self.output = nn.Linear(2 * width, OUTPUTS * UPPER_BANDS)
        self.presence = nn.Linear(2 * width, 1)

    def forward(self, features: Tensor, mean: Tensor, memory: Any) -> tuple[Tensor, Tensor, Any]:
        power = torch.exp(features[:, :, 0, :BANDS] / FEATURE_SCALE - CENTRE)
        speech = power * torch.sigmoid(MEAN_SCALE * mean.detach().float()).square()
        groups = torch.cat([power, speech], dim=2).unflatten(2, (-1, GROUP_BANDS)).mean(dim=3)
        below = FEATURE_SCALE * (torch.log(groups + LEAST_POWER) + CENTRE)
        x = relu(self.embed(torch.cat([below, features[:, :, :2, BANDS:].flatten(2)], dim=2)))
        step, memory = self.memory(x, memory)
        x = relu(self.head(x + step))
        return self.output(x).unflatten(2, (OUTPUTS, -1)), self.presence(x)[..., 0], memory


class ComplexFilter(nn.Module):
    """The complex weights of each bin's neighbours. One small network serves all the bins."""

    def __init__(self, trunk_width: int, width: int, patch: Patch) -> None:
        super().__init__()
        self.patch = patch
        self.embed = nn.Linear(patch.inputs, width, bias=False)
        self.position = nn.Parameter(torch.zeros(FILTER_BINS, width))
        self.context = nn.Linear(trunk_width, width)
        self.hidden = nn.Linear(width, width)
        self.gate = nn.Linear(patch.inputs, width, bias=False)
        self.taps = nn.Linear(width, 2 * TAPS)
        with torch.no_grad():
            self.taps.weight *= 0.02
            self.taps.bias.zero_()

    def contexts(self, groups: Tensor, framing: Framing) -> Tensor:
        """What the trunk's state adds to each eight bins, as (frames, rows, blocks, 1, width)."""
        contexts: Tensor = self.context(groups[:, :, filter_groups(framing).tolist(), None])
        return contexts

    def forward(self, inputs: Tensor, context: Tensor) -> Tensor:
        """For one row, from (frames × bins, inputs)."""
        bias = context + self.position.to(context.dtype).unflatten(0, (context.shape[1], -1))
        x = relu(torch.addmm(bias.flatten(0, 2), inputs, self.embed.weight.T))
        x = relu(self.hidden(x))
        # Turning one phase into another takes products, which rectifiers form poorly.
        taps: Tensor = self.taps(
            x * nn.functional.linear(inputs, self.gate.weight, x.new_ones(x.shape[1]))
        )
        return taps


class Network(nn.Module):
    kind = "network"
    flags: ClassVar = {"guarded": True}

    def __init__(self, width: int = 48, squeezed: int = 16, hidden: int = 128) -> None:
        super().__init__()
        self.embed = nn.Linear(FEATURES * SEEN, width, bias=False)
        self.position = nn.Parameter(0.1 * torch.randn(GROUPS, width))
        self.mixer = AcrossBands(width, squeezed, hidden)
        self.early = new_lstm(width, width)
        self.context = AcrossBands(width, squeezed, hidden)
        self.whole = new_lstm(hidden, hidden)
        self.late = new_lstm(width, width)
        self.head = nn.Linear(width, 64)
        self.output = nn.Linear(64, OUTPUTS * GROUP_BANDS)
        self.upper = Upper()
        self.filter = ComplexFilter(width, 48, CAUSAL_PATCH)
        with torch.no_grad():
            self.output.weight *= 0.3

    def forward(self, batch: Batch, memory: Memory) -> tuple[Prediction, Memory]:
        features = batch.features[:, :, :FEATURES]
        bands = pad(features[..., :BANDS], (CONTEXT, CONTEXT))
        x = self.embed(bands.unfold(3, SEEN, GROUP_BANDS).transpose(2, 3).flatten(3))
        x = relu(x + self.position.to(x.dtype))
        x = x + self.mixer.outward(self.mixer.inward(x))
        step, early = self.early(x.flatten(1, 2), memory.get("early"))
        x = x + step.view_as(x)
        summary = self.context.inward(x)
        step, whole = self.whole(summary, memory.get("whole"))
        x = x + self.context.outward(summary + step)
        step, late = self.late(x.flatten(1, 2), memory.get("late"))
        x = x + step.view_as(x)
        low = self.output(relu(self.head(x))).unflatten(3, (OUTPUTS, -1)).transpose(2, 3).flatten(3)
        high, presence, upper = self.upper(features, low[:, :, 0], memory.get("upper"))
        memory = {"early": early, "whole": whole, "late": late, "upper": upper}
        return Prediction(torch.cat([low, high], dim=3), presence, None, x), memory
