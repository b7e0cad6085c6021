"""Where the network's pieces meet, the result is as good as anywhere else."""

from __future__ import annotations

from collections.abc import Iterator
from unittest.mock import patch

import numpy as np

from benchmarks.cases.bench import Bench, Verdict, spoken, under
from benchmarks.measuring import level_db
from training.corpus import RATE
from unhiss.foresight import pieces
from unhiss.foresight.steps import STEP_FRAMES
from unhiss.framing import framing_for

_NEAR = RATE // 4


def cases(bench: Bench) -> Iterator[Verdict]:
    rng = np.random.default_rng(0)
    clean = np.concatenate([spoken(x, RATE) for x in bench.sentences[:48]])
    noise = np.concatenate([bench.noise(rng, len(part)) for part in np.array_split(clean, 8)])
    noisy = clean + under(5) * noise
    cut, length = bench.enhance(noisy), pieces.PIECE_STEPS * STEP_FRAMES * framing_for(RATE).hop
    # Other pieces, whose middles lie at these seams.
    shifted = bench.enhance(np.pad(noisy, (length // 2, 0)))[length // 2 :]
    with patch.object(pieces, "PIECE_STEPS", len(clean)):
        whole = bench.enhance(noisy)
    near = np.flatnonzero((np.arange(len(clean)) + _NEAR) % length < 2 * _NEAR)[_NEAR:]
    for name, other in (("the middle of a piece", shifted), ("one piece for it all", whole)):
        worse = level_db((cut - clean)[near]) - level_db((other - clean)[near])
        apart = level_db(cut[near]) - level_db((cut - other)[near])
        result = f"the error is {worse:+.2f} dB; the outputs differ {apart:.0f} dB under the voice"
        yield Verdict(f"Within 0.25 s of a seam, against {name}", result, "0.1 dB", worse < 0.1)
