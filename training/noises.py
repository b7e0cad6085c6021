"""Synthetic noises that widen a small corpus. Each has an arbitrary level and a flat-ish tilt."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def wander(rng: Generator, size: int, rate: int, hz: float) -> Any:
    """A random curve of unit variance that changes about `hz` times a second."""
    knots = rng.standard_normal(int(size / rate * hz) + 3)
    coarse = np.interp(np.arange(size // 16 + 1) * (16 * hz / rate), np.arange(len(knots)), knots)
    return np.repeat(coarse.astype(np.float32), 16)[:size]


def hiss(rng: Generator, size: int, rate: int) -> Any:
    return rng.standard_normal(size, np.float32)


def swell(rng: Generator, size: int, rate: int) -> Any:
    """Hiss whose level moves, as of passing cars."""
    depth = np.float32(rng.uniform(0.2, 1.0))
    return hiss(rng, size, rate) * np.exp(depth * wander(rng, size, rate, log_uniform(rng, 0.3, 8)))


def wind(rng: Generator, size: int, rate: int) -> Any:
    """Gusts on a microphone, or the rumble of a vehicle."""
    pole = np.exp(-2 * np.pi * log_uniform(rng, 15, 300) / rate)
    poles = np.poly([pole, rng.choice([0, 0.7, pole])])
    return lfilter([1], poles, swell(rng, size, rate)).astype(np.float32)


def rumble(rng: Generator, size: int, rate: int) -> Any:
    """What a microphone with no high-pass picks up from traffic and ventilation."""
    pole = np.exp(-2 * np.pi * log_uniform(rng, 5, 80) / rate)
    return lfilter([1], np.poly([pole, pole]), hiss(rng, size, rate)).astype(np.float32)


def hum(rng: Generator, size: int, rate: int) -> Any:
    """Mains hum, a motor or a whine: harmonics of a steady or slowly drifting pitch."""
    pitch = rng.choice([50, 60, 100, 120, log_uniform(rng, 20, 120), log_uniform(rng, 100, 5000)])
    harmonics = np.zeros(2049, complex)
    count = int(min(0.48 * rate / pitch, log_uniform(rng, 1, 400)))
    levels = np.exp(rng.standard_normal(count)) / np.arange(1, count + 1) ** rng.uniform(0, 1.5)
    harmonics[1 : count + 1] = levels * np.exp(2j * np.pi * rng.random(count))
    drift = 1 + rng.choice([0, 0, 0.002, 0.01]) * wander(rng, size, rate, 0.5).astype(np.float64)
    cycle = np.fft.irfft(harmonics, 65536).astype(np.float32)
    return cycle[(np.cumsum(drift) * (pitch * 65536 / rate)).astype(np.int64) & 65535]


def clatter(rng: Generator, size: int, rate: int) -> Any:
    """Struck objects: clicks, keys, steps and dishes, as noise bursts with ringing modes."""
    objects = []
    for _ in range(rng.integers(1, 4)):
        ring = log_uniform(rng, 0.002, 0.12)
        time = np.arange(int(min(6 * ring, 0.5) * rate), dtype=np.float32) / rate
        sound = hiss(rng, len(time), rate) * np.exp(
            -time / np.float32(ring * rng.uniform(0.05, 0.6))
        )
        sound = lfilter([1], [1, -rng.uniform(-0.3, 0.98)], sound).astype(np.float32)
        sound /= np.abs(sound).max()
        lowest = log_uniform(rng, 60, 2500)
        for _ in range(rng.integers(0, 7)):
            mode = np.sin(time * (2 * np.pi * log_uniform(rng, lowest, 0.48 * rate)))
            sound += mode * np.exp(time * (-rng.uniform(0.8, 3) / ring)) * (0.4 * rng.random())
        objects.append(sound)
    result = np.zeros(size, np.float32)
    for start in rng.integers(size, size=1 + int(size / rate * log_uniform(rng, 0.5, 14))):
        sound = objects[rng.integers(len(objects))][: size - start]
        result[start : start + len(sound)] += sound * float(np.exp(0.8 * rng.standard_normal()))
    return result


def melody(rng: Generator, size: int, rate: int) -> Any:
    """Overlapping notes of constant pitch, as of background music."""
    result = np.zeros(size, np.float32)
    key, decay, partials = log_uniform(rng, 80, 600), log_uniform(rng, 2, 10), rng.integers(2, 8)
    for start in rng.integers(size, size=1 + int(size / rate * rng.uniform(1, 5))):
        time = (
            np.arange(min(int(rng.uniform(0.1, 0.8) * rate), size - start), dtype=np.float32) / rate
        )
        pitch = key * 2 ** (int(rng.integers(24)) / 12)
        orders = [n for n in range(1, partials + 1) if n * pitch < 0.48 * rate]
        note = sum(np.sin(time * (2 * np.pi * n * pitch)) * (rng.random() / n) for n in orders)
        edges = np.minimum(np.minimum(time, time[::-1]) * 150, 1)
        result[start : start + len(time)] += note * np.exp(-decay * time) * edges
    return result
