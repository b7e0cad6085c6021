"""Train the learned prior. Run the same command again to resume.

    python -m training.train --speech DIR --noise DIR --rooms DIR -o RUN

RUN/prior.npz is rewritten at each checkpoint; load it with `unhiss enhance --prior RUN/prior.npz`.
"""

from __future__ import annotations

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, IterableDataset

from training.batches import CHUNK_SAMPLES, Batch, batches, chunks, collate
from training.corpus import RATE, Corpus, pack
from training.loss import Loss
from training.network import Estimator, Memory, Network
from training.optimiser import Soap
from training.scenes import Composer
from training.validation import CLEAN_RANGE_DB, mixtures
from unhiss.framing import Framing, framing_for
from unhiss.prior import file

FRAMINGS = framing_for(RATE), framing_for(RATE, delay_ms=8)
LOW_DELAY_EVERY = 8  # steps
WARM_UP_STEPS = 100
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def export(network: Network, path: Path) -> None:
    """Write the weights in the form that unhiss loads."""
    file.write(path, "network", {k: v.cpu().numpy() for k, v in network.state_dict().items()})


class Trainer:
    def __init__(self, plain_mask: bool, device: str) -> None:
        self.device = device
        self.network = Network().to(device)
        self.average: Any = AveragedModel(self.network, multi_avg_fn=get_ema_multi_avg_fn(0.997))
        self.estimator = Estimator(FRAMINGS[0].frequencies, plain_mask).to(device)
        self.loss = Loss().to(device)
        self.optimiser = Soap(self.network.parameters(), lr=0.0, decay=0.02)
        self._memory: dict[Framing, Memory] = defaultdict(lambda: [None] * 3)

    @property
    def parts(self) -> dict[str, Any]:
        """What a checkpoint holds."""
        return {"network": self.network, "average": self.average, "optimiser": self.optimiser}

    def _run(self, network: Any, batch: Batch, framing: Framing, memory: Memory) -> Any:
        batch = Batch(*(tensor.to(self.device) for tensor in batch))
        keep = (~batch.forget).float()
        memory = [
            pair
            and tuple(
                x.detach() * keep.repeat_interleave(x.shape[1] // len(keep))[:, None] for x in pair
            )
            for pair in memory
        ]
        outputs, memory = network(batch.features, memory)
        estimate = self.estimator(outputs, batch.features, batch.log_snr)
        return self.loss(batch, estimate, framing), memory

    def step(self, batch: Batch, framing: Framing, learning_rate: float) -> dict[str, float]:
        terms, self._memory[framing] = self._run(
            self.network, batch, framing, self._memory[framing]
        )
        self.optimiser.zero_grad()
        terms["loss"].backward()
        if torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0).isfinite():
            self.optimiser.param_groups[0]["lr"] = learning_rate
            self.optimiser.step()
            self.average.update_parameters(self.network)
        return {name: term.item() for name, term in terms.items()}

    @torch.no_grad()
    def score(self, batch: Batch) -> dict[str, float]:
        terms, _ = self._run(self.average, batch, FRAMINGS[0], [None] * 3)
        return {name: round(term.item(), 4) for name, term in terms.items()}


def _framing(step: int) -> Framing:
    return FRAMINGS[step % LOW_DELAY_EVERY == 0]


@dataclass
class _Supply(IterableDataset[tuple[int, Batch]]):
    """Each step's batch, made in a process of its own."""

    composer: Composer
    rows: int
    seed: int
    steps: range

    def __iter__(self) -> Iterator[tuple[int, Batch]]:
        rng = np.random.default_rng([self.seed, self.steps.start])
        sources = {f: batches(self.composer, rng, f, self.rows) for f in FRAMINGS}
        for step in self.steps:
            yield step, next(sources[_framing(step)])


def _corpus(folder: Path, stem: Path) -> Corpus:
    is_speech = stem.name.endswith("speech")
    if not stem.with_suffix(".json").exists():
        pack(folder, stem, judge_background=is_speech)
    return Corpus(stem, CLEAN_RANGE_DB if is_speech else 0.0)


@click.command(help=__doc__)
@click.option("--speech", required=True, type=_FOLDER, help="Clean speech, a sub-folder a speaker.")
@click.option("--noise", required=True, type=_FOLDER, help="Noise, a sub-folder a kind.")
@click.option("--rooms", type=_FOLDER, help="Impulse responses, to add to the synthetic ones.")
@click.option("--validation", nargs=2, type=_FOLDER, help="Held-out speech and noise folders.")
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path))
@click.option("--start-from", type=click.Path(exists=True), help="A learned prior to fine-tune.")
@click.option("--steps", default=20000, show_default=True)
@click.option("--batch", "rows", default=16, show_default=True, help="3 s stretches a step.")
@click.option("--learning-rate", default=3e-3, show_default=True)
@click.option("--checkpoint-every", default=250, show_default=True)
@click.option("--plain-mask", is_flag=True, help="The ablation: a band mask in place of (14).")
@click.option("--device", default="cuda" if torch.cuda.is_available() else "cpu")
@click.option("--seed", default=0, show_default=True)
def main(output: Path, steps: int, rows: int, seed: int, **options: Any) -> None:
    output.mkdir(parents=True, exist_ok=True)
    speech, noise = (_corpus(options[name], output / name) for name in ("speech", "noise"))
    rooms = options["rooms"] and _corpus(options["rooms"], output / "rooms")
    held_out = None
    if options["validation"]:
        stems = output / "held-out-speech", output / "held-out-noise"
        voices, sounds = map(_corpus, options["validation"], stems)
        scenes = list(mixtures(voices, sounds, 96, CHUNK_SAMPLES, seed=0))
        held_out = collate([next(chunks(s, FRAMINGS[0])) for s in scenes], [True] * len(scenes))

    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    trainer = Trainer(options["plain_mask"], options["device"])
    checkpoint, done = output / "checkpoint.pt", 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=options["device"])
        done = saved["step"]
        for name, part in trainer.parts.items():
            part.load_state_dict(saved[name])
    elif options["start_from"]:
        weights = file.read(options["start_from"])[1]
        trainer.network.load_state_dict({k: torch.from_numpy(v) for k, v in weights.items()})

    supply = _Supply(Composer(speech, noise, rooms), rows, seed, range(done + 1, steps + 1))
    print(f"{speech.hours:.1f} h of speech, {noise.hours:.1f} h of noise, from step {done}")
    losses, started = [], time.monotonic()
    for step, batch in DataLoader(supply, batch_size=None, num_workers=1, prefetch_factor=8):
        # Constant, then a linear fall over the last 60% of the steps.
        schedule = min(step / WARM_UP_STEPS, 1, 0.01 + (steps - step) / (0.6 * steps))
        terms = trainer.step(batch, _framing(step), schedule * options["learning_rate"])
        losses.append(terms["loss"])
        if step % options["checkpoint_every"] == 0 or step == steps:
            state = {name: part.state_dict() for name, part in trainer.parts.items()}
            torch.save({**state, "step": step}, output / "checkpoint.new")
            (output / "checkpoint.new").replace(checkpoint)
            if not options["plain_mask"]:
                export(trainer.average.module, output / "prior.npz")
            record = {"step": step, "seconds": round(time.monotonic() - started)}
            scores = {} if held_out is None else trainer.score(held_out)
            print(json.dumps({**record, "train": round(np.mean(losses), 4), **scores}), flush=True)
            losses.clear()


if __name__ == "__main__":
    main()
