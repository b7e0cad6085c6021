"""Tune `classic` with and without uncertainty alike, and compare the two on other material.

\b
    python -m benchmarks.tuning search CORPUS/train -o found.json
    python -m benchmarks.tuning compare CORPUS/test --found found.json --voicebank VOICEBANK
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.judges import Pair, read_pairs
from benchmarks.measuring import print_table
from benchmarks.tuning.mixtures import KINDS, Mixtures
from benchmarks.tuning.search import climb
from benchmarks.tuning.sides import JUDGES, RANGES, WEIGHTS, constants_at, judged, options
from unhiss.evaluation import mean_interval

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_FILE = click.Path(dir_okay=False, path_type=Path)
_FOUND = Path(__file__).with_name("found.json")
_VOICEBANK_EVERY = 4
_DECIMALS = (3, 4, 2, 3)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("split", type=_FOLDER)
@click.option("-o", "--output", type=_FILE, required=True, help="For the constants, as JSON.")
@click.option("--steps", default=1200, show_default=True, help="Mixtures for each side.")
@click.option("--seed", default=0, show_default=True)
def search(split: Path, output: Path, steps: int, seed: int) -> None:
    """Find each side's constants, on the same mixtures."""
    mixtures = Mixtures(split)

    def tuned(side: str) -> dict[str, float]:
        def merit(point: Any, pair: Pair) -> float:
            return float(WEIGHTS @ judged(pair, options(side, constants_at(side, point))))

        best = climb(merit, mixtures.endless(seed), len(RANGES[side]), steps, seed)
        return {name: float(f"{value:.3g}") for name, value in constants_at(side, best).items()}

    output.write_text(json.dumps({side: tuned(side) for side in RANGES}, indent=2) + "\n")


@main.command()
@click.argument("split", type=_FOLDER)
@click.option("--found", type=_FILE, default=_FOUND, help="[default: the published constants]")
@click.option("--count", default=60, show_default=True, help="Mixtures for each kind of noise.")
@click.option("--voicebank", type=_FOLDER, help=f"Add every {_VOICEBANK_EVERY}th file of this.")
def compare(split: Path, found: Path, count: int, voicebank: Path | None) -> None:
    """Score both sides, and `classic` as it is shipped."""
    mixtures, constants = Mixtures(split), json.loads(found.read_text())
    methods = [*(options(side, constants[side]) for side in RANGES), {}]

    def scored(pairs: list[Pair]) -> Any:
        """As (methods, pairs, judges), with the objective as a last judge."""
        scores = np.array([[judged(pair, method) for pair in pairs] for method in methods])
        return np.dstack([scores, scores @ WEIGHTS])

    scores = {kind: scored([mixtures.pair(kind, n, 1) for n in range(count)]) for kind in KINDS}
    scores["all six"] = np.concatenate(list(scores.values()), axis=1)
    if voicebank:
        scores["VoiceBank-DEMAND"] = scored(read_pairs(voicebank, _VOICEBANK_EVERY))
    for title, weights in {
        "Tuned without uncertainty": (1, 0, 0),
        "Tuned with uncertainty, less tuned without": (-1, 1, 0),
        "`classic`, less tuned without uncertainty": (-1, 0, 1),
        "Tuned with uncertainty, less `classic`": (0, 1, -1),
    }.items():
        sign = "" if sum(weights) else "+"
        rows = ([kind, *_cells(np.tensordot(weights, x, 1), sign)] for kind, x in scores.items())
        print_table(title, ["Noise", *JUDGES, "Objective"], rows)


def _cells(scores: Any, sign: str) -> list[str]:
    intervals = zip(map(mean_interval, scores.T), _DECIMALS, strict=True)
    return [f"{mean:{sign}.{n}f} ± {half_width:.{n}f}" for (mean, half_width), n in intervals]


if __name__ == "__main__":
    main()
