"""python -m benchmarks.estimates.fit_pauses corpus/train: the weights of `measuring.pauses`."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import torch
from torch import nn

from benchmarks.estimates.lessons import lesson
from unhiss.measuring import Meter, pauses
from unhiss.measuring.passage import Passage

_WIDTH, _BATCH, _EPOCHS = 24, 8, 24
_DEEPEST = 10**-4.5  # what `learned` leaves of a noise that it is sure of


class Example(NamedTuple):
    cues: Any
    is_pause: Any
    weight: Any


class Network(nn.Module):
    """`pauses.probability` as log odds, on (batch, cues, frames)."""

    def __init__(self, cues: int) -> None:
        super().__init__()
        self.first = nn.Conv1d(cues, _WIDTH, 1, bias=False)
        self.layers = nn.ModuleList(
            nn.Conv1d(_WIDTH, _WIDTH, 3, dilation=step, padding=step) for step in pauses.DILATIONS
        )
        self.last = nn.Conv1d(_WIDTH, 1, 1)

    def forward(self, cues: torch.Tensor) -> torch.Tensor:
        state, inside = self.first(cues), cues[:, -1:]  # the last cue is 1, and 0 in the padding
        for layer in self.layers:
            state = state + layer(state.relu() * inside)
        return self.last(state.relu())[:, 0]

    def arrays(self) -> dict[str, Any]:
        tensors = {
            "first": self.first.weight[..., 0].T,
            "taps": torch.stack([layer.weight.permute(2, 1, 0) for layer in self.layers]),
            "biases": torch.stack([layer.bias for layer in self.layers]),
            "last": self.last.weight.ravel(),
            "bias": self.last.bias,
        }
        return {name: tensor.detach().contiguous().numpy() for name, tensor in tensors.items()}


@click.command()
@click.argument("split", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--count", default=1200, help="Mixtures to learn from.")
def main(split: Path, count: int) -> None:
    """Train on a SPLIT of the corpus, and replace the shipped weights."""
    np.savez(pauses.WEIGHTS, **fit(examples(split, count)).arrays())


def examples(split: Path, count: int) -> list[Example]:
    made = []
    for seed in range(count):
        mixture, passages = lesson(split, np.random.default_rng(seed)), list[Passage]()
        meter = Meter(mixture.rate, levels_only=True, on_passage=passages.append)
        meter.add((mixture.speech + mixture.noise)[:, None])
        if meter.measurement().speech_db is not None:
            (passage,), hop = passages, meter.framing.hop
            known = np.pad(mixture.pauses(), (0, 2 * hop), "edge")[::hop][: len(passage.before)]
            made.append(Example(pauses.cues(passage), known, _weight(passage, known)))
    return made


def _weight(passage: Passage, known: Any) -> Any:
    """A frame matters as far as it would move the pauses' power, before or after cleaning."""
    powers = np.array([passage.before, passage.kept + _DEEPEST * passage.before])
    shares = (powers / (powers @ known + 1e-30)[:, None]).max(axis=0)
    # Most frames of speech reach the limit, and are easy.
    return 1 + np.minimum(20 * shares, 8) * np.where(known, 2.5, 0.4)


def fit(made: list[Example]) -> Network:
    torch.manual_seed(0)
    made = sorted(made, key=lambda example: len(example.weight))
    batches = [_batch(made[i : i + _BATCH]) for i in range(0, len(made), _BATCH)]
    network = Network(made[0].cues.shape[1])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, _EPOCHS * len(batches))
    for _ in range(_EPOCHS):
        for index in torch.randperm(len(batches)):
            cues, known, weight = batches[index]
            odds = network(cues.transpose(1, 2))
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(odds, known, weight).backward()
            optimiser.step()
            schedule.step()
    return network


def _batch(made: list[Example]) -> list[torch.Tensor]:
    columns = ([torch.tensor(x).float() for x in column] for column in zip(*made, strict=True))
    return [nn.utils.rnn.pad_sequence(column, batch_first=True) for column in columns]


if __name__ == "__main__":
    main()
