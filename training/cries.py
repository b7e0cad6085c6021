"""Synthetic screams and breathy laughs: a rough source through a throat's resonances.

The corpora hold only minutes of either, and a vocoder keeps speech's smooth voicing.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import fft

from training.acoustics import unit
from training.corpus import RATE
from training.noises import hiss, log_uniform, wander


def cries(rng: Generator) -> Iterator[Any]:
    """One throat's endless screams or laughs, at `RATE`."""
    formants = np.array([rng.uniform(550, 1100), rng.uniform(1150, 1900), 2700, 3700, 5000])
    formants *= rng.uniform(0.85, 1.25) * np.exp(0.05 * rng.standard_normal(5))
    source = _scream if rng.random() < 0.6 else _laugh
    pitch = log_uniform(rng, *((330, 2100) if source is _scream else (100, 600)))
    while True:
        size = fft.next_fast_len(int(log_uniform(rng, 0.7, 3.5) * RATE), real=True)
        voice, envelope = source(rng, size, pitch * log_uniform(rng, 0.85, 1.2))
        hz = fft.rfftfreq(size, 1 / RATE).astype(np.float32)
        widths = formants * log_uniform(rng, 0.04, 0.2) + 40
        levels = np.exp(0.6 * rng.standard_normal(5) - rng.uniform(0.2, 1) * np.arange(5))
        throat = 0.01 * levels.max() + sum(
            float(level) / (1 + np.square((hz - float(centre)) / float(width))) ** 0.7
            for centre, width, level in zip(formants, widths, levels, strict=True)
        )
        yield (fft.irfft(fft.rfft(voice) * throat, size) * envelope).astype(np.float32)


def _scream(rng: Generator, size: int, pitch: float) -> tuple[Any, Any]:
    time, end = np.arange(size, dtype=np.float32) / RATE, size / RATE
    rise, fall = log_uniform(rng, 0.02, 0.25), log_uniform(rng, 0.04, 0.4)
    starting, ending = np.exp(-time / rise), np.exp((time - end) / fall)
    octaves = rng.uniform(-0.5, 0.1) * time / end - rng.uniform(0, 0.8) * starting
    octaves += log_uniform(rng, 0.005, 0.1) * wander(rng, size, RATE, rng.uniform(2, 9))
    voice = _voice(rng, pitch * 2 ** (octaves - rng.uniform(0.1, 1) * ending))
    swell = np.exp(0.25 * wander(rng, size, RATE, 3))
    envelope = (1 - starting ** rng.uniform(1, 5)) * (1 - ending) * swell
    return voice + hiss(rng, size, RATE) * log_uniform(rng, 0.02, 1.2), envelope


def _laugh(rng: Generator, size: int, pitch: float) -> tuple[Any, Any]:
    pace = rng.uniform(3.5, 7) * np.exp(0.15 * wander(rng, size, RATE, 2))
    beat, passed = np.cumsum(pace / RATE) % 1, np.linspace(0, 1, size)
    part = np.minimum(beat / rng.uniform(0.45, 0.9), 1)
    burst = np.sin(np.pi * part ** rng.uniform(0.5, 1)).clip(0) ** rng.uniform(0.6, 2)
    voice = _voice(
        rng, pitch * 2 ** (rng.uniform(-0.6, 0.1) * passed + rng.uniform(0, 0.5) * burst)
    )
    voicing = log_uniform(rng, 0.1, 4) * burst * np.exp(wander(rng, size, RATE, 2))
    envelope = (burst + rng.uniform(0, 0.1)) * np.exp(rng.uniform(-2, 0) * passed)
    return voice * voicing + hiss(rng, size, RATE), envelope


def _voice(rng: Generator, pitch: Any) -> Any:
    """Harmonics with jitter, flutter and sometimes a subharmonic."""
    size, count = len(pitch), min(int(0.47 * RATE / pitch.max()), 40)
    jitter = log_uniform(rng, 0.003, 0.06) * wander(rng, size, RATE, log_uniform(rng, 40, 300))
    turns = np.cumsum(pitch * (1 + jitter) / RATE)
    harmonics = np.arange(1, count + 1) ** -rng.uniform(0, 1) * np.exp(6.3j * rng.random(count))
    cycle = np.fft.irfft(np.r_[0, harmonics], 8192).astype(np.float32)
    voice = unit(cycle[(turns * 8192).astype(np.int64) & 8191])
    voice *= 1 + rng.choice([0, 0, 0.6]) * rng.random() * np.sin(np.pi * turns)
    return voice * (1 + rng.uniform(0, 0.7) * wander(rng, size, RATE, rng.uniform(40, 200)))
