"""The packed form: 16-bit samples in `stem`.i16, and an index of their clips in `stem`.json."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Audio = NDArray[np.float32]

RATE = 16000
FULL_RATE = 48000


@dataclass(frozen=True)
class Clip:
    """A recording in 16 bits. Its group is one speaker, one kind of noise or one room."""

    samples: NDArray[np.int16]
    group: str
    name: str
    weight: float = 1.0


def quantised(audio: Audio) -> NDArray[np.int16]:
    """`audio` with its peak at full scale."""
    return np.round(audio * (32767 / np.abs(audio).max())).astype("<i2")


def write_pack(stem: Path, rate: int, clips: Iterable[Clip]) -> float:
    """Write `clips`, unless there are none, and return their hours."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    partial, index, start = stem.with_suffix(".partial"), [], 0
    with partial.open("wb") as samples:
        for clip in clips:
            samples.write(clip.samples.tobytes())
            place = {"start": start, "size": len(clip.samples)}
            index.append({"group": clip.group, "name": clip.name, "weight": clip.weight, **place})
            start += len(clip.samples)
    if not index:
        for suffix in (".partial", ".json", ".i16"):
            stem.with_suffix(suffix).unlink(missing_ok=True)
        return 0.0
    # Renaming leaves a reader that has mapped the old samples undisturbed.
    partial_index = stem.with_suffix(".partial-index")
    partial_index.write_text(json.dumps({"rate": rate, "clips": index}))
    partial.replace(stem.with_suffix(".i16"))
    partial_index.replace(stem.with_suffix(".json"))
    return start / rate / 3600


def read_pack(stem: Path) -> Iterator[Clip]:
    """The clips that `write_pack` was given."""
    if stem.with_suffix(".json").exists():
        samples = np.memmap(stem.with_suffix(".i16"), dtype="<i2", mode="r")
        for clip in json.loads(stem.with_suffix(".json").read_text())["clips"]:
            part = samples[clip["start"] : clip["start"] + clip["size"]]
            yield Clip(part, clip["group"], clip["name"], clip["weight"])


class Corpus:
    """Random access to a pack, such as `corpus/train/speech-16000`.

    A group is drawn in proportion to its weight times the square root of its duration, so that
    one long-winded speaker does not dominate. Within a group, clips are drawn by duration.
    """

    def __init__(self, stem: Path) -> None:
        index = json.loads(stem.with_suffix(".json").read_text())
        self._samples = np.memmap(stem.with_suffix(".i16"), dtype="<i2", mode="r")
        self._clips = index["clips"]
        self.rate: int = index["rate"]
        self.hours: float = len(self._samples) / self.rate / 3600
        members = defaultdict(list)
        for clip in self._clips:
            members[clip["group"]].append(clip)
        self._members = list(members.values())
        self.groups = len(members)
        self._ends = [np.cumsum([clip["size"] for clip in group]) for group in self._members]
        self._shares = np.cumsum(
            [
                group[0]["weight"] * ends[-1] ** 0.5
                for group, ends in zip(self._members, self._ends, strict=True)
            ]
        )

    def clip(self, rng: np.random.Generator, longest: int) -> Audio:
        """One recording, or a random stretch of `longest` samples from it."""
        return next(self.clips(rng, longest))

    def clips(self, rng: np.random.Generator, longest: int) -> Iterator[Audio]:
        """Endless recordings from one group, each cut as `clip` cuts it."""
        group = _draw(self._shares, rng)
        while True:
            clip = self._members[group][_draw(self._ends[group], rng)]
            size = min(clip["size"], longest)
            yield self._read(clip["start"] + int(rng.integers(clip["size"] - size + 1)), size)

    def __iter__(self) -> Iterator[tuple[str, Audio]]:
        """Every recording, whole and in order, with its group."""
        for clip in self._clips:
            yield clip["group"], self._read(clip["start"], clip["size"])

    def _read(self, start: int, size: int) -> Audio:
        return np.asarray(self._samples[start : start + size]) * np.float32(1 / 32768)


def _draw(cumulative: NDArray[np.float64], rng: np.random.Generator) -> int:
    return int(np.searchsorted(cumulative, rng.random() * cumulative[-1]))
