"""The network in torch. `unhiss.prior.learned` holds its twin in kernels."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, relu

from unhiss.framing import Framing
from unhiss.prior.learned.features import CENTRE, LEAST_POWER
from unhiss.prior.learned.patches import filter_groups
from unhiss.prior.learned.shape import (
    BANDS,
    CONTEXT,
    FEATURE_SCALE,
    FEATURES,
    FILTER_BINS,
    GROUP_BANDS,
    GROUPS,
    MEAN_SCALE,
    OUTPUTS,
    PATCH_INPUTS,
    SEEN,
    TAPS,
    UPPER_BANDS,
    UPPER_INPUTS,
)

Memory = list[Any]  # each LSTM's (hidden, cell), or None at the start
LSTMS = 4


def _lstm(size: int) -> nn.LSTM:
    """An LSTM whose forget gates start with memories of 1 to 20 frames."""
    lstm = nn.LSTM(size, size)
    with torch.no_grad():
        gates = lstm.get_parameter("bias_hh_l0").view(4, -1)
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
        self.memory = _lstm(width)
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

    def __init__(self, trunk_width: int, width: int = 48) -> None:
        super().__init__()
        self.embed = nn.Linear(PATCH_INPUTS, width, bias=False)
        self.position = nn.Parameter(torch.zeros(FILTER_BINS, width))
        self.context = nn.Linear(trunk_width, width)
        self.hidden = nn.Linear(width, width)
        self.gate = nn.Linear(PATCH_INPUTS, width, bias=False)
        self.taps = nn.Linear(width, 2 * TAPS)
        with torch.no_grad():
            self.taps.weight *= 0.02
            self.taps.bias.zero_()

    def contexts(self, groups: Tensor, framing: Framing) -> Tensor:
        """What the trunk's state adds to each eight bins, as (frames, rows, blocks, 1, width)."""
        contexts: Tensor = self.context(groups[:, :, filter_groups(framing).tolist(), None])
        return contexts

    def forward(self, inputs: Tensor, context: Tensor) -> Tensor:
        """For one row, from (frames × bins, `PATCH_INPUTS`)."""
        bias = context + self.position.to(context.dtype).unflatten(0, (context.shape[1], -1))
        x = relu(torch.addmm(bias.flatten(0, 2), inputs, self.embed.weight.T))
        x = relu(self.hidden(x))
        # Turning one phase into another takes products, which rectifiers form poorly.
        taps: Tensor = self.taps(
            x * nn.functional.linear(inputs, self.gate.weight, x.new_ones(x.shape[1]))
        )
        return taps


class Network(nn.Module):
    def __init__(self, width: int = 48, squeezed: int = 16, hidden: int = 128) -> None:
        super().__init__()
        self.embed = nn.Linear(FEATURES * SEEN, width, bias=False)
        self.position = nn.Parameter(0.1 * torch.randn(GROUPS, width))
        self.mixer = AcrossBands(width, squeezed, hidden)
        self.early = _lstm(width)
        self.context = AcrossBands(width, squeezed, hidden)
        self.whole = _lstm(hidden)
        self.late = _lstm(width)
        self.head = nn.Linear(width, 64)
        self.output = nn.Linear(64, OUTPUTS * GROUP_BANDS)
        self.upper = Upper()
        self.filter = ComplexFilter(width)
        with torch.no_grad():
            self.output.weight *= 0.3

    def forward(self, features: Tensor, memory: Memory) -> tuple[Tensor, Tensor, Tensor, Memory]:
        """Features are (frames, rows, `FEATURES`, bands), and outputs have `OUTPUTS` there.

        Returns the outputs, the log odds of speech, each group's state, and the memory.
        """
        bands = pad(features[..., :BANDS], (CONTEXT, CONTEXT))
        x = self.embed(bands.unfold(3, SEEN, GROUP_BANDS).transpose(2, 3).flatten(3))
        x = relu(x + self.position.to(x.dtype))
        x = x + self.mixer.outward(self.mixer.inward(x))
        step, early = self.early(x.flatten(1, 2), memory[0])
        x = x + step.view_as(x)
        summary = self.context.inward(x)
        step, whole = self.whole(summary, memory[1])
        x = x + self.context.outward(summary + step)
        step, late = self.late(x.flatten(1, 2), memory[2])
        x = x + step.view_as(x)
        low = self.output(relu(self.head(x))).unflatten(3, (OUTPUTS, -1)).transpose(2, 3).flatten(3)
        high, presence, upper = self.upper(features, low[:, :, 0], memory[3])
        return torch.cat([low, high], dim=3), presence, x, [early, whole, late, upper]
