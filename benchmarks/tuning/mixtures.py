"""Seeded mixtures in six kinds of noise, from one split of the training corpus."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from scipy.signal import lfilter

from benchmarks.judges import Pair
from training import noises
from training.corpus import RATE, Corpus
from training.corpus.packs import read_pack
from unhiss.evaluation import mix, pink_noise

KINDS = ("steady", "swelling", "wind", "babble", "places", "clatter")
_SNRS_DB = (0, 5, 10, 15, 20)
_SIZE, _LEAD = 4 * RATE, RATE // 2
_TALKERS = 8
_FLOOR_DB = 45  # under the speech: the corpus has digital silence where a recording has none
# The corpus's groups of noise. A group belongs to the first kind that has a pattern for it.
_RECORDED = {
    "steady": "*heavy-rain */waterfall */ceiling-fan */dryer */river */airplane* esc-50/3[56] "
    "*/electric_car */moderate_rain */HairDryer */water_hose */ElectricalShaver",
    "places": "*-places/*",
    "clatter": "keystrokes/ mechvibes/ */typewriter */footsteps */impact */construction "
    "esc-50/3[0-4] */reload */smash */Keyboard */Dishes */Door* */Hands* */Glass* */Keys */Paper",
}


class Mixtures:
    def __init__(self, split: Path) -> None:
        self._speech = Corpus(split / f"speech-{RATE}")
        self._groups: dict[str, dict[str, list[Any]]] = {k: defaultdict(list) for k in _RECORDED}
        for clip in read_pack(split / f"noise-{RATE}"):
            for kind, patterns in _RECORDED.items():
                if any(fnmatch(clip.group, pattern) for pattern in patterns.split()):
                    self._groups[kind][clip.group].append(clip.samples)
                    break

    def pair(self, kind: str, number: int, seed: int) -> Pair:
        """Half a second of noise, and then one talker in it. Numbers go through the SNRs."""
        rng = np.random.default_rng([seed, KINDS.index(kind), number])
        clean = np.pad(0.03 * self._talker(rng, _SIZE - _LEAD), (_LEAD, 0))
        snr_db = _SNRS_DB[number % len(_SNRS_DB)]
        noisy, _ = mix(clean, self._noise(rng, kind), snr_db)
        _, floor = mix(clean, pink_noise(_SIZE, RATE, number), _FLOOR_DB)
        return Pair(clean, (noisy + floor).astype(np.float32), RATE, snr_db)

    def endless(self, seed: int) -> Iterator[Pair]:
        """The kinds in turn, and never the same mixture twice."""
        return (self.pair(kind, number, seed) for number in count() for kind in KINDS)

    def _talker(self, rng: np.random.Generator, size: int) -> Any:
        return _joined(self._speech.clips(rng, 60 * RATE), size)

    def _noise(self, rng: np.random.Generator, kind: str) -> Any:
        if kind == "swelling":
            return lfilter([1], [1, -rng.uniform(0, 0.98)], noises.swell(rng, _SIZE, RATE))
        if kind == "wind":
            return noises.wind(rng, _SIZE, RATE)
        if kind == "babble":
            talkers = (self._talker(rng, _SIZE) for _ in range(_TALKERS))
            return sum(np.roll(talker, rng.integers(_SIZE)) for talker in talkers)
        groups = list(self._groups[kind].values())
        clips = groups[rng.integers(len(groups))]
        drawn = (clips[rng.integers(len(clips))] for _ in count())
        return _joined((x[rng.integers(max(len(x) - _SIZE, 1)) :][:_SIZE] for x in drawn), _SIZE)


def _joined(clips: Iterator[Any], size: int) -> Any:
    """Clips end to end, at a level of 1."""
    audio = np.zeros(0)
    while len(audio) < size:
        audio = np.r_[audio, next(clips)]
    return audio[:size] / audio[:size].std()
