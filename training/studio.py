"""Runs the topology of `unhiss.prior.studio` on torch."""

from __future__ import annotations

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from training.batches import Batch
from training.network import ComplexFilter, Memory, new_lstm
from unhiss.prior.learned.shape import ALL_BANDS
from unhiss.prior.studio.features import KINDS
from unhiss.prior.studio.topology import PATCH, WIDTH, Prediction, predict


class Studio(nn.Module):
    """Each layer is made when the topology first names it."""

    kind = "studio"
    flags: ClassVar[dict[str, bool]] = {}
    xp = torch

    def __init__(self) -> None:
        super().__init__()
        self._memory: Memory = {}
        with torch.no_grad():
            predict(self, torch.zeros(1, 1, KINDS, ALL_BANDS), torch.zeros(1))
        self.filter = ComplexFilter(WIDTH, 64, PATCH)

    def forward(self, batch: Batch, memory: Memory) -> tuple[Prediction, Memory]:
        """A backward LSTM starts in the state that it reached in the scene's previous chunk.

        That is not what follows in time, but it trains the state at every age.
        """
        self._memory = dict(memory)
        features = batch.features
        if torch.is_autocast_enabled(features.device.type):
            features = features.bfloat16()
        return predict(self, features, batch.dereverb[0]), self._memory

    def constant(self, name: str, *shape: int) -> Tensor:
        if not hasattr(self, name):
            self.register_parameter(name, nn.Parameter(0.1 * torch.randn(shape)))
        return self.get_parameter(name)

    def dense(self, name: str, x: Any, size: int, onto: Any = None, rectify: bool = False) -> Any:
        y = self._layer(name, nn.Linear, x.shape[-1], size)(x)
        y = y if onto is None else y + onto.to(y.dtype)
        return torch.relu(y) if rectify else y

    def recur(self, name: str, x: Any, onto: Any, backward: bool = False) -> Any:
        lstm = self._layer(name, new_lstm, x.shape[-1], x.shape[-1])
        steps = x.flatten(1, -2)
        y, self._memory[name] = lstm(steps.flip(0) if backward else steps, self._memory.get(name))
        return onto + (y.flip(0) if backward else y).unflatten(1, x.shape[1:-1])

    def across(self, name: str, x: Any, size: int) -> Any:
        lstm = self._layer(f"{name}.both", new_lstm, x.shape[-1], size, True)
        y, _ = lstm(x.flatten(0, 1).transpose(0, 1))
        return y.transpose(0, 1).unflatten(0, x.shape[:2])

    def _layer(self, name: str, make: Any, *sizes: Any) -> Any:
        owner: nn.Module = self
        *parents, own = name.split(".")
        for parent in parents:
            if not hasattr(owner, parent):
                owner.add_module(parent, nn.Module())
            owner = owner.get_submodule(parent)
        if not hasattr(owner, own):
            owner.add_module(own, make(*sizes))
        return owner.get_submodule(own)
