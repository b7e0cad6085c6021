"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of each matrix's gradient covariances.

On a network this small the extra matrix products are cheap beside a batch.

`pytorch_optimizer.SOAP` 4.1 takes as long a step, but trains differently. It cannot limit a step in
the eigenbasis, which here is held to twice the learning rate, and it keeps the basis of the first
gradient alone until its first refresh, where this one follows the first four gradients.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _VARIANCE, _COVARIANCE = 0.92, 0.98, 0.98
_REFRESH_STEPS = 20


def _turned(left: Tensor, matrix: Tensor, right: Tensor) -> Tensor:
    with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
        return (left @ matrix @ right).float()


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], lr: float, decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "decay": decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for parameter in (each for each in group["params"] if each.grad is not None):
                if parameter.ndim == 2:
                    parameter.mul_(1 - group["lr"] * group["decay"])
                parameter.sub_(self._direction(parameter), alpha=group["lr"])

    def _direction(self, parameter: Any) -> Tensor:
        state, gradient = self.state[parameter], parameter.grad
        is_matrix = gradient.ndim == 2
        if not state:
            state.update(
                count=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient)
            )
            if is_matrix:
                state["covariances"] = [gradient.new_zeros(n, n) for n in gradient.shape]
                state["bases"] = [torch.eye(n, device=gradient.device) for n in gradient.shape]
        state["count"] = count = state["count"] + 1
        mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM)
        if is_matrix:
            for covariance, side in zip(state["covariances"], (gradient, gradient.T), strict=True):
                covariance.addmm_(side, side.T, beta=_COVARIANCE, alpha=1 - _COVARIANCE)
            if count % _REFRESH_STEPS == 0 or count < 5:
                self._refresh(state)
            left, right = state["bases"]
            gradient, mean = _turned(left.T, gradient, right), _turned(left.T, mean, right)
        square = state["square"].lerp_(gradient.square(), 1 - _VARIANCE)
        direction: Tensor = mean / (1 - _MOMENTUM**count)
        direction = (direction / ((square / (1 - _VARIANCE**count)).sqrt() + 1e-8)).clamp(-2, 2)
        return _turned(left, direction, right.T) if is_matrix else direction

    @staticmethod
    def _refresh(state: dict[str, Any]) -> None:
        """One power iteration on each basis, with the variances reordered to match."""
        for axis, covariance in enumerate(state["covariances"]):
            basis = state["bases"][axis]
            stretched = covariance @ basis + 1e-6 * covariance.trace() / len(basis) * basis
            order = torch.argsort((basis * stretched).sum(dim=0), descending=True)
            state["square"] = state["square"].index_select(axis, order)
            state["bases"][axis] = torch.linalg.qr(stretched[:, order] + 1e-30 * basis[:, order]).Q
