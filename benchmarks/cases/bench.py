"""What every case is given, and what it returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile

import unhiss
from training.corpus import RATE, Corpus

LEVEL = 0.05


class Verdict(NamedTuple):
    """A case without a bar only explains its neighbour."""

    case: str
    result: str
    bar: str = ""
    passed: bool | None = None


@dataclass(frozen=True)
class Bench:
    """unhiss with some options, and material that training never saw."""

    data: Path
    validation: Path
    options: dict[str, Any]

    def enhance(self, audio: Any, rate: int = RATE, **more: Any) -> Any:
        return unhiss.enhance(np.asarray(audio, np.float32), rate, **self.options, **more)

    @cached_property
    def sentences(self) -> list[Any]:
        """Read sentences at 16 kHz, in the order of their speakers."""
        return _read(self.data / "sentences")

    @cached_property
    def studio(self) -> list[Any]:
        """Clean sentences at 48 kHz."""
        return _read(self.data / "fullband")

    def pack(self, kind: str) -> Corpus:
        return Corpus(self.validation / f"{kind}-{RATE}")

    def noise(self, rng: np.random.Generator, size: int) -> Any:
        """A recorded place at a level of 1."""
        clip = self._places[rng.integers(len(self._places))]
        noise = np.resize(np.roll(clip, rng.integers(len(clip))), size)
        return noise / noise.std()

    @cached_property
    def _places(self) -> list[Any]:
        return [clip for _, clip in self.pack("noise") if len(clip) > 10 * RATE]


def spoken(audio: Any, rate: int, seconds: float = np.inf) -> Any:
    """At most `seconds` from the first word to the last, at `LEVEL`."""
    hop = rate // 100
    power = np.square(np.diff(audio, prepend=0)[: len(audio) // hop * hop]).reshape(-1, hop).sum(1)
    first, last = np.flatnonzero(power > np.percentile(power, 95) / 300)[[0, -1]]
    part = audio[max(0, first - 3) * hop : int(min(last + 6, first + 100 * seconds)) * hop]
    fade = np.minimum(1, np.arange(len(part)) / hop)
    return part * fade * fade[::-1] * (LEVEL / part.std())


def with_pauses(parts: list[Any], lead: int, pause: int) -> tuple[Any, list[slice]]:
    """`parts` after `lead` samples of silence and with a pause after each, and those pauses."""
    audio = np.concatenate([np.zeros(lead), *(np.pad(part, (0, pause)) for part in parts)])
    ends = lead + np.cumsum([len(part) + pause for part in parts])
    return audio, [slice(end - pause, end) for end in ends]


def under(db: float) -> float:
    """The amplitude that lies `db` under a voice."""
    return float(LEVEL * 10 ** (-db / 20))


def _read(folder: Path) -> list[Any]:
    recordings = [soundfile.read(path)[0] for path in sorted(folder.glob("*.flac"))]
    if not recordings:
        raise SystemExit(f"{folder} holds no FLAC files: see --data")
    return recordings
