"""Train the learned prior. Run the same command again to resume.

    python -m training.train --corpus DIR -o RUN
    python -m training.train --speech DIR --noise DIR --rooms DIR -o RUN

RUN/prior.npz is rewritten at each checkpoint; load it with `unhiss enhance --prior RUN/prior.npz`.
"""

from __future__ import annotations

import ctypes
import json
import platform
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset

from training.batches import CHUNK_FRAMES, Batch, batches, chunks, collate, full_band
from training.corpus import FULL_RATE, RATE, Corpus, pack
from training.network import Network
from training.scenes import scene
from training.studio import Studio
from training.trainer import Trainer
from training.voices import Corpora
from unhiss.framing import Framing, framing_for
from unhiss.prior import load

PLAIN = framing_for(RATE)
_PADDED = framing_for(44100 // 3)  # the bins of 22.05 and 44.1 kHz, which lie closer
_LOW_DELAY = framing_for(RATE, delay_ms=8)
# Each step's framing, in turn.
FRAMINGS = tuple(
    framing
    for delay_ms in (16, 4)
    for framing in (
        *(PLAIN, _LOW_DELAY, PLAIN, _PADDED, PLAIN, _LOW_DELAY, PLAIN, _PADDED, PLAIN) * 2,
        *(PLAIN, framing_for(RATE, delay_ms)),
    )
)
STUDIO_FRAMINGS = (PLAIN, PLAIN, _PADDED)
WARM_UP_STEPS = 100
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@dataclass
class _Supply(IterableDataset[tuple[int, Batch]]):
    """Each step's batch, made in a process of its own."""

    folder: Path
    rows: int
    seed: int
    steps: range
    framings: tuple[Framing, ...]

    def __iter__(self) -> Iterator[tuple[int, Batch]]:
        rng, corpora = np.random.default_rng([self.seed, self.steps.start]), _corpora(self.folder)
        is_studio = self.framings == STUDIO_FRAMINGS
        sources = {f: batches(corpora, rng, f, self.rows, is_studio) for f in self.framings}
        for step in self.steps:
            yield step, next(sources[self.framings[step % len(self.framings)]])


def _corpora(folder: Path) -> Corpora:
    stems = {tuple(path.stem.split("-")): path.with_suffix("") for path in folder.glob("*-*0.json")}
    return {(kind, int(rate)): Corpus(stem) for (kind, rate), stem in stems.items()}


def _packed(into: Path, **folders: Path | None) -> Path:
    for kind, folder in folders.items():
        if folder and not (into / f"{kind}-{RATE}.json").exists():
            pack(folder, kind, into)
    return into


def _held_out(corpora: Corpora, is_studio: bool) -> list[Batch]:
    """96 scenes of 6 s, the same in every run."""
    rng, frames, result = np.random.default_rng(0), 3 * CHUNK_FRAMES, []
    kinds = [(full_band(PLAIN), FULL_RATE)] * 2 + [(PLAIN, RATE)] * 6
    for _ in range(12):
        scenes = [(scene(rng, corpora, frames * f.hop, rate, is_studio), f) for f, rate in kinds]
        result.append(collate([next(chunks(*each, frames)) for each in scenes], [True] * 8))
    return result


def _keep_freed_memory() -> None:
    """glibc hands large blocks back at once, and faulting them in again halves training speed."""
    if platform.libc_ver()[0] == "glibc":
        most_mappings, trim_threshold = -4, -1
        ctypes.CDLL(None).mallopt(most_mappings, 0)
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)


def _means(records: list[dict[str, float]]) -> dict[str, float]:
    return {name: round(float(np.mean([r[name] for r in records])), 4) for name in records[0]}


@click.command(help=__doc__)
@click.option("--corpus", type=_FOLDER, help="What `python -m training.corpus` built.")
@click.option("--speech", type=_FOLDER, help="Clean speech, a sub-folder a speaker.")
@click.option("--noise", type=_FOLDER, help="Noise, a sub-folder a kind.")
@click.option("--rooms", type=_FOLDER, help="Impulse responses, to add to the synthetic ones.")
@click.option("--validation", nargs=2, type=_FOLDER, help="Held-out speech and noise folders.")
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path))
@click.option("--studio", is_flag=True, help="Train the network that looks ahead.")
@click.option("--start-from", help="A network to fine-tune: a file, `learned` or `studio`.")
@click.option("--steps", default=20000, show_default=True)
@click.option("--batch", "rows", default=16, show_default=True, help="2 s stretches a step.")
@click.option("--learning-rate", default=1e-3, show_default=True)
@click.option(
    "--filtered",
    default=0.5,
    show_default=True,
    help="The share of rows that pass the complex filter. At 1 it takes over the gain's work.",
)
@click.option("--checkpoint-every", default=500, show_default=True)
@click.option("--plain-mask", is_flag=True, help="The ablation: a band mask in place of (14).")
@click.option("--device", default="cuda" if torch.cuda.is_available() else "cpu")
@click.option("--seed", default=0, show_default=True)
def main(output: Path, steps: int, rows: int, seed: int, studio: bool, **options: Any) -> None:
    output.mkdir(parents=True, exist_ok=True)
    if options["corpus"]:
        train, validation = options["corpus"] / "train", options["corpus"] / "validation"
    elif options["speech"] and options["noise"]:
        train = _packed(output / "train", **{k: options[k] for k in ("speech", "noise", "rooms")})
        speech, noise = options["validation"] or (None, None)
        validation = _packed(output / "validation", speech=speech, noise=noise)
    else:
        raise click.UsageError("give --corpus, or --speech and --noise")
    held_out = _held_out(_corpora(validation), studio) if validation.exists() else []

    _keep_freed_memory()
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    network, framings = (Studio(), STUDIO_FRAMINGS) if studio else (Network(), FRAMINGS)
    trainer = Trainer(network, options["device"], options["filtered"], options["plain_mask"])
    checkpoint, done = output / "checkpoint.pt", 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=options["device"])
        done = saved["step"]
        for name, part in trainer.parts.items():
            part.load_state_dict(saved[name])
    elif options["start_from"]:
        trainer.start_from(getattr(load(options["start_from"]), "arrays", {}))

    hours = {kind: _corpora(train)[kind, RATE].hours for kind in ("speech", "noise")}
    print("{speech:.1f} h of speech, {noise:.1f} h of noise,".format(**hours), f"from step {done}")
    supply = _Supply(train, rows, seed, range(done + 1, steps + 1), framings)
    losses, started = [], time.monotonic()
    for step, batch in DataLoader(supply, batch_size=None, num_workers=1, prefetch_factor=16):
        # Constant, then a linear fall over the last 60% of the steps.
        schedule = min(step / WARM_UP_STEPS, 1, 0.01 + (steps - step) / (0.6 * steps))
        framing = framings[step % len(framings)]
        losses.append(trainer.step(batch, framing, schedule * options["learning_rate"])["loss"])
        if step % options["checkpoint_every"] == 0 or step == steps:
            state = {name: part.state_dict() for name, part in trainer.parts.items()}
            torch.save({**state, "step": step}, output / "checkpoint.new")
            (output / "checkpoint.new").replace(checkpoint)
            if not options["plain_mask"]:
                trainer.export(output / "prior.npz")
            record = {"step": step, "seconds": round(time.monotonic() - started)}
            scores = _means([trainer.score(each, PLAIN) for each in held_out]) if held_out else {}
            print(json.dumps({**record, "train": round(np.mean(losses), 4), **scores}), flush=True)
            losses.clear()


if __name__ == "__main__":
    main()
