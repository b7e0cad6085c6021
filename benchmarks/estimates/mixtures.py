"""Seeded mixtures whose speech level, noise level and pauses are known."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile
from scipy import ndimage, signal

from benchmarks.measuring import level_db
from training.corpus.packs import read_pack
from unhiss.evaluation import pink_noise

RATES, KINDS, SNRS_DB = (8000, 16000, 48000), ("steady", "babble", "clatter"), range(0, 51, 10)
SPEECH_DB, _LEAST_SECONDS, _TALKERS = -26, 8, 8
# The corpus's groups of noise by kind: those of the validation split, then of the test split.
_GROUPS = {
    "steady": "electric_car moderate_rain HairDryer airplane_inflight water_hose ElectricalShaver",
    "babble": "coffee_shop",
    "clatter": "34 reload Keyboard Dishes DoorOpening 31 smash HandsClapping Keys Paper",
}
_FILES = {"steady": "traffic", "babble": "babble", "clatter": "factory"}
Sound = tuple[Any, int]  # samples, and their rate


class Mixture(NamedTuple):
    rate: int
    kind: str
    snr_db: int
    speech: Any
    noise: Any
    gaps: Any  # for each sample, whether it lies between the utterances

    def pauses(self, lead_s: float = 0.1, tail_s: float = 0.2) -> Any:
        """The gaps, less the margins and any room's ringing that is within 20 dB of the noise."""
        ringing = np.abs(self.speech) > 0.1 * min(self.noise.std(), 10 ** (SPEECH_DB / 20 - 1))
        lead, tail = int(lead_s * self.rate), int(tail_s * self.rate)
        size = lead + tail + 1
        return ~ndimage.maximum_filter1d(ringing | ~self.gaps, size, origin=tail - size // 2)


def active_level_db(audio: Any, rate: int) -> float:
    """The active speech level of ITU-T P.56, method B, worked out sample by sample."""
    pole, hangover = np.exp(-1 / (0.03 * rate)), int(0.2 * rate) | 1
    envelope = signal.lfilter([(1 - pole) ** 2], [1, -2 * pole, pole**2], np.abs(audio))
    held = np.sort(ndimage.maximum_filter1d(envelope, hangover, origin=hangover // 2))
    thresholds_db = level_db(audio) + np.arange(-25, 15, 0.05)
    active = len(held) - np.searchsorted(held, 10 ** (thresholds_db / 20))
    levels_db = level_db(audio) - 10 * np.log10(np.maximum(active, 1) / len(held))
    return float(levels_db[np.argmax(levels_db - thresholds_db <= 15.9)])


class Material:
    """A split of the training corpus, and with `data` the evaluation recordings' noises too.

    With `sentences`, the speech is the evaluation recordings', less what lies under 70 Hz. The
    floor that it still has is not counted as noise, so from 30 dB up the truth is too low.
    """

    def __init__(self, split: Path, data: Path | None = None, sentences: bool = False) -> None:
        self._split, self._data, self._sentences = split, data, sentences

    def mixtures(self, count: int, seed: int) -> Iterator[Mixture]:
        """`count` mixtures for each rate, kind of noise and SNR."""
        for index, (rate, kind, snr_db) in enumerate(product(RATES, KINDS, SNRS_DB)):
            for number in range(count):
                rng = np.random.default_rng([seed, index, number])
                speech, gaps = self._speech(rng, rate)
                speech *= 10 ** ((SPEECH_DB - active_level_db(speech, rate)) / 20)
                noise = self._noise(rng, rate, kind, len(speech))
                noise -= noise.mean()
                noise *= 10 ** ((SPEECH_DB - snr_db - level_db(noise)) / 20)
                yield Mixture(rate, kind, snr_db, speech, noise, gaps)

    def _speech(self, rng: np.random.Generator, rate: int) -> tuple[Any, Any]:
        """One talker's utterances, with gaps of 0.2 to 1.2 s. One talker in four is in a room."""
        utterances = pick(rng, self._talkers(rate))
        parts = [np.zeros(int(rate * rng.uniform(0.2, 1.2)))]
        while sum(map(len, parts)) < _LEAST_SECONDS * rate:
            parts.append(at_rate(rate, pick(rng, utterances)))
            parts.append(np.zeros(int(rate * rng.uniform(0.2, 1.2))))
        gaps = np.repeat(np.arange(len(parts)) % 2 == 0, list(map(len, parts)))
        speech = np.concatenate(parts)
        if self._sentences:  # The full-band ones hold rumble only 20 dB under the voice.
            speech = signal.sosfilt(signal.butter(8, 70, "highpass", fs=rate, output="sos"), speech)
        elif rng.random() < 0.25:
            speech = in_a_room(rng, self._split, rate, speech)
        return speech, gaps

    def _talkers(self, rate: int) -> list[list[Sound]]:
        if self._sentences and self._data:
            folder = self._data / ("fullband" if rate > 16000 else "sentences")
            return [[_read(path)] for path in sorted(folder.glob("*.flac"))]
        packed = max(rate, 16000)
        return list(groups_of(self._split / f"speech-{packed}", packed).values())

    def _noise(self, rng: np.random.Generator, rate: int, kind: str, size: int) -> Any:
        packed = max(rate, 16000)
        groups = groups_of(self._split / f"noise-{packed}", packed)
        sources = [v for k, v in groups.items() if k.split("/")[1] in _GROUPS[kind].split()]
        if self._data:
            sources.append([_read(self._data / "noise" / f"{_FILES[kind]}.flac")])
        made = {"steady": ["white", "pink"], "babble": ["talkers"], "clatter": []}[kind]
        source = pick(rng, [*sources, *made])
        if source == "white":
            return rng.standard_normal(size)
        if source == "pink":
            return pink_noise(size, rate, seed=int(rng.integers(1 << 30)))
        if source == "talkers":
            talkers = list(groups_of(self._split / f"speech-{packed}", packed).values())
            return babble(rng, talkers, rate, size, _TALKERS)
        return fill(rng, source, rate, size)


def in_a_room(rng: np.random.Generator, split: Path, rate: int, speech: Any) -> Any:
    rooms = groups_of(split / "rooms-48000", 48000)
    response = at_rate(rate, pick(rng, pick(rng, list(rooms.values()))))
    return signal.oaconvolve(speech, response)[: len(speech)]


def babble(rng: np.random.Generator, talkers: Any, rate: int, size: int, count: int) -> Any:
    voices = [fill(rng, pick(rng, talkers), rate, size) for _ in range(count)]
    return sum(voice / voice.std() for voice in voices)


def pick(rng: np.random.Generator, choices: Any) -> Any:
    return choices[rng.integers(len(choices))]


def fill(rng: np.random.Generator, clips: list[Sound], rate: int, size: int) -> Any:
    """Random stretches of `clips`, end to end."""
    parts: list[Any] = []
    while sum(map(len, parts)) < size:
        samples, own_rate = pick(rng, clips)
        needed = size * own_rate // rate + 1
        start = rng.integers(max(len(samples) - needed, 0) + 1)
        parts.append(at_rate(rate, (samples[start : start + needed], own_rate)))
    return np.roll(np.concatenate(parts), rng.integers(size) * (len(parts) > 1))[:size]


def at_rate(rate: int, sound: Sound) -> Any:
    return signal.resample_poly(np.asarray(sound[0], float), rate, sound[1])


@cache
def groups_of(stem: Path, rate: int) -> dict[str, list[Sound]]:
    groups = defaultdict(list)
    for clip in read_pack(stem):
        groups[clip.group].append((clip.samples, rate))
    return groups


@cache
def _read(path: Path) -> Sound:
    return soundfile.read(path, dtype="int16")
