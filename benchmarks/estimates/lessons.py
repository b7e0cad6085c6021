"""Mixtures for `fit_pauses`. They vary more than those that the errors are measured on."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import signal

from benchmarks.estimates import mixtures
from benchmarks.estimates.mixtures import SPEECH_DB, Mixture, Sound, pick
from benchmarks.measuring import level_db

_RATE = 16000


def lesson(split: Path, rng: np.random.Generator) -> Mixture:
    """Up to 20 s of one talker or two in turn, with gaps of 0.2 to 3 s, in one noise or two."""
    speech, gaps = _speech(split, rng)
    speech *= 10 ** ((SPEECH_DB - level_db(speech[~gaps])) / 20)
    noise = _noise(split, rng, len(speech))
    if rng.random() < 0.2:
        noise += _noise(split, rng, len(speech)) * _under(rng, 0, 30)
    snr_db = int(rng.triangular(-5, 10, 60))
    return Mixture(_RATE, "", snr_db, speech, noise * 10 ** ((SPEECH_DB - snr_db) / 20), gaps)


def _speech(split: Path, rng: np.random.Generator) -> tuple[Any, Any]:
    talkers = [pick(rng, _sources(split, "speech")) for _ in range(1 + (rng.random() < 0.15))]
    longest_gap_s, least = rng.choice([1.2, 1.2, 2, 3]), rng.uniform(3, 9) * _RATE
    floor = _under(rng, 30, 60) * (rng.random() < 0.4)
    parts = [np.zeros(int(_RATE * rng.uniform(0.2, longest_gap_s)))]
    while sum(map(len, parts)) < least:
        turn = rng.integers(len(talkers))
        voice = mixtures.at_rate(_RATE, pick(rng, talkers[turn]))[: 7 * _RATE]
        parts.append(_as_recorded(rng, voice / voice.std(), floor) * _under(rng, 0, 3 + 15 * turn))
        parts.append(np.zeros(int(_RATE * rng.uniform(0.2, longest_gap_s))))
    speech = np.concatenate(parts)
    gaps = np.concatenate([np.full(len(part), not part.any()) for part in parts])
    if rng.random() < 0.2:
        speech = mixtures.in_a_room(rng, split, _RATE, speech)
    # A recording need not begin or end with a pause.
    start, cut = (len(parts[end]) * (rng.random() < 0.3) for end in (0, -1))
    return speech[start : len(speech) - cut], gaps[start : len(speech) - cut]


def _as_recorded(rng: np.random.Generator, voice: Any, floor: float) -> Any:
    """The corpus's voices are trimmed and gated. Others have a floor, and perhaps a breath."""
    if not floor:
        return voice
    voice = np.pad(voice, rng.integers(0.4 * _RATE, size=2))
    if rng.random() < 0.4:
        size = min(int(_RATE * rng.uniform(0.15, 0.4)), len(voice))
        band = signal.butter(2, (rng.uniform(300, 1200), 3500), "bandpass", fs=_RATE)
        breath = signal.lfilter(*band, rng.standard_normal(size)) * np.hanning(size)
        voice[:size] += breath / breath.std() * _under(rng, 22, 42)
    return voice + floor * _hiss(rng, len(voice))


def _noise(split: Path, rng: np.random.Generator, size: int) -> Any:
    kind = rng.choice(["hiss", "hum", "talkers", "places", "noise"], p=[0.1, 0.1, 0.17, 0.13, 0.5])
    if kind == "hiss":
        return _hiss(rng, size)
    if kind == "hum":
        turns = 2 * np.pi * rng.choice([50, 60]) / _RATE * np.arange(_RATE // 10)
        harmonics = np.arange(1, rng.integers(2, 14))[:, None]
        waves = np.sin(harmonics * turns + rng.uniform(0, 7, harmonics.shape))
        noise = np.resize((waves / harmonics ** rng.uniform(0.5, 2)).sum(axis=0), size)
        noise += _hiss(rng, size) * _under(rng, 15, 80)
    elif kind == "talkers":
        noise = mixtures.babble(rng, _sources(split, "speech"), _RATE, size, rng.integers(4, 13))
    else:
        clips = pick(rng, _sources(split, "noise", "places" if kind == "places" else ""))
        noise = mixtures.fill(rng, clips, _RATE, size)
    return (noise - noise.mean()) / noise.std()


def _hiss(rng: np.random.Generator, size: int) -> Any:
    """From white to rumble, with a variance of 1."""
    pole = 1 - 10 ** rng.uniform(-2, 0)
    noise = signal.lfilter([1], [1, -pole], rng.standard_normal(size))
    return noise / noise.std()


def _under(rng: np.random.Generator, least_db: float, most_db: float) -> float:
    return 10 ** (-rng.uniform(least_db, most_db) / 20)


@cache
def _sources(split: Path, pack: str, word: str = "") -> list[list[Sound]]:
    groups = mixtures.groups_of(split / f"{pack}-{_RATE}", _RATE)
    return [clips for name, clips in groups.items() if word in name]
