"""The network, its running average and its optimiser, and one step of training."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from training.batches import Batch
from training.estimator import estimate
from training.loss import loss
from training.network import Memory, Network
from training.optimiser import Soap
from training.studio import Studio
from unhiss.framing import Framing
from unhiss.prior import file


class Trainer:
    def __init__(
        self,
        network: Network | Studio,
        device: str,
        filtered_share: float,
        plain_mask: bool = False,
    ) -> None:
        self.device, self._filtered_share, self._plain_mask = device, filtered_share, plain_mask
        self.network = network.to(device)
        self.average: Any = AveragedModel(self.network, multi_avg_fn=get_ema_multi_avg_fn(0.997))
        self.optimiser = Soap(self.network.parameters(), lr=0.0, decay=0.02)
        self._memory: dict[Framing, Memory] = defaultdict(dict)
        # Where the hardware has bfloat16, a step takes half as long.
        self._halves = device != "cpu" or torch.cpu._is_avx512_bf16_supported()

    @property
    def parts(self) -> dict[str, Any]:
        """What a checkpoint holds."""
        return {"network": self.network, "average": self.average, "optimiser": self.optimiser}

    def start_from(self, arrays: Mapping[str, Any]) -> None:
        """Take a stored network's weights, where it has a layer of the same name.

        What it lacks, and the zeros that a migration left, start too small to disturb it.
        """
        is_own = arrays["filter.embed.weight"].shape == self.network.filter.embed.weight.shape
        for name, fresh in self.network.state_dict().items():
            if name in arrays and (is_own or not name.startswith("filter.")):
                stored = torch.zeros_like(fresh)
                stored[tuple(map(slice, arrays[name].shape))] = torch.tensor(arrays[name])
                fresh.copy_(torch.where(stored == 0, 0.2 * fresh, stored))
            elif "_back.weight" in name or "_back.bias" in name:
                fresh.chunk(4)[2].mul_(0.1)  # an LSTM's candidate values
            elif name.startswith(("position_dry", "pitch.merge", "shrink", "skip")):
                fresh.mul_(0.1)

    def export(self, path: Path) -> None:
        """Write the averaged weights in the form that unhiss loads."""
        weights = {k: v.cpu().numpy() for k, v in self.average.module.state_dict().items()}
        file.write(path, self.network.kind, weights | self.network.flags)

    def step(self, batch: Batch, framing: Framing, learning_rate: float) -> dict[str, float]:
        batch = Batch(*(tensor.to(self.device) for tensor in batch))
        keep = ~batch.forget
        memory = {
            name: tuple(
                x.detach() * keep.repeat_interleave(x.shape[1] // len(keep))[:, None] for x in pair
            )
            for name, pair in self._memory[framing].items()
        }
        # Whole scenes: a scene with a low delay has a row for each phase.
        filtered = -(-int(self._filtered_share * len(keep)) // framing.phases) * framing.phases
        with torch.autocast(torch.device(self.device).type, torch.bfloat16, enabled=self._halves):
            result, memory = estimate(
                self.network, batch, framing, memory, filtered, self._plain_mask
            )
        terms = loss(batch, result, framing)
        self.optimiser.zero_grad(set_to_none=False)
        terms["loss"].backward()
        if torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0).isfinite():
            self._memory[framing] = memory
            self.optimiser.param_groups[0]["lr"] = learning_rate
            self.optimiser.step()
            self.average.update_parameters(self.network)
        return {name: term.item() for name, term in terms.items()}

    @torch.no_grad()
    def score(self, batch: Batch, framing: Framing) -> dict[str, float]:
        """The averaged weights' loss, in full precision and with every row filtered."""
        batch = Batch(*(tensor.to(self.device) for tensor in batch))
        rows = len(batch.forget) if self._filtered_share else 0
        network = self.average.module
        result, _ = estimate(network, batch, framing, {}, rows, self._plain_mask)
        return {name: term.item() for name, term in loss(batch, result, framing).items()}
