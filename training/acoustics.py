"""What happens to a sound on its way: rooms, microphones and channels."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.signal import lfilter

from training.corpus import Corpus
from training.noises import hiss, log_uniform

CURVE_HZ = 8000 * (8000 / 20) ** (np.arange(-11, 3) / 11)  # 20 Hz to 24 kHz
_RAMP = np.arange(32, dtype=np.float32) / 32


class Channel(NamedTuple):
    low_hz: float = 1.0
    high_hz: float = np.inf
    nyquist_hz: float = np.inf  # of the rate at which the recording pretends to be


def unit(sound: Any) -> Any:
    return sound * (1 / (float(np.sqrt(np.mean(sound * sound))) + 1e-9))


def fill(corpus: Corpus, rng: Generator, size: int) -> Any:
    """`size` samples of one speaker or one kind of noise."""
    pieces, have, clips = [], 0, corpus.clips(rng, size)
    while have < size:
        pieces.append(next(clips))
        have += len(pieces[-1])
    return np.concatenate(pieces)[:size]


def equaliser(rng: Generator, tilt: float, ripple_db: float, hinge_hz: float) -> Any:
    """Gains in dB at `CURVE_HZ`: `tilt` dB an octave above the hinge, and random bumps."""
    octaves = np.log2(np.maximum(CURVE_HZ, hinge_hz) / 1000)
    return tilt * octaves + rng.uniform(0, ripple_db) * rng.standard_normal(len(CURVE_HZ))


def channel(rng: Generator, rate: int) -> Channel:
    """Mostly the whole band. Otherwise a telephone, a codec's low-pass or a lower rate."""
    draw = rng.random()
    low = rng.uniform(100, 400) if rng.random() < (0.4 if draw < 0.16 else 0.04) else 1.0
    if rate > 16000:
        nyquist = rng.choice([np.inf, 11025, 12000, 16000], p=[0.88, 0.04, 0.04, 0.04])
        high = log_uniform(rng, 3500, 21000) if draw < 0.25 else np.inf
        return Channel(low, min(high, 0.97 * nyquist), nyquist)
    if draw < 0.16:
        return Channel(low, rng.choice([rng.uniform(2800, 3600), 3850]), 4000 + 1e6 * (draw > 0.12))
    return Channel(low, rng.uniform(5000, 7900) if draw < 0.3 else np.inf)


def room(
    rng: Generator, rooms: Corpus | None, rate: int, direct_db: float, is_long: bool = False
) -> Any:
    """An impulse response whose direct sound is `direct_db` above the rest."""
    if rooms is not None and rng.random() < (0.55 if is_long else 0.7):
        response = rooms.clip(rng, 60 * rate)[:rate]
        edge = int(np.abs(response[: rate // 100]).argmax()) + rate // 400
        direct, tail = response[:edge], response[edge:]
        damping = rng.uniform(0, 2) if is_long else rng.uniform(1, 8)
        tail = tail * np.exp(np.arange(len(tail), dtype=np.float32) * (-damping / rate))
    else:
        seconds = rng.uniform(0.25, 1.2) if is_long else log_uniform(rng, 0.15, 0.8)
        time = np.arange(int(min(seconds, 0.98) * rate), dtype=np.float32) / rate
        direct = np.eye(1, int(rng.uniform(0.001, 0.01) * rate), dtype=np.float32)[0]
        tail = hiss(rng, len(time), rate) * np.exp(time * (-6.9 / seconds))
        # Reflections start sparse, and the highs die first.
        density = np.minimum((time / rng.uniform(0.002, 0.08)) ** 2 + 0.01, 1)
        tail *= (rng.random(len(time)) < density) / np.sqrt(density)
        lows = lfilter([0.25], [1, -0.75], tail).astype(np.float32)
        tail = lows + (tail - lows) * np.exp(time * (-rng.uniform(0, 6) / seconds))
    level = 10 ** (-direct_db / 20) * np.linalg.norm(direct) / (np.linalg.norm(tail) + 1e-9)
    return np.concatenate([direct, tail * np.float32(level)])


def early_and_late(response: Any, rate: int) -> Any:
    """Two rows that sum to `response`. The first fades out around 45 ms."""
    if response is None:
        return None
    early = np.interp(np.arange(len(response)) / rate, [0.025, 0.065], [1, 0]).astype(np.float32)
    return response * np.array([early, 1 - early])


def shape(sound: Any, size: int, rate: int, curve_db: Any, band: Channel, response: Any) -> Any:
    """Stretch to `size` samples, equalise, band-limit and reverberate, in one transform."""
    spectrum = np.zeros(size // 2 + 1, np.complex64)
    source = fft.rfft(sound)[: len(spectrum)]
    spectrum[: len(source)] = source
    hz = np.arange(len(spectrum) // len(_RAMP) + 2) * (len(_RAMP) * rate / size) + 1
    gain = 10 ** (np.interp(np.log(hz), np.log(CURVE_HZ), curve_db) / 20)
    gain /= np.sqrt((1 + (band.low_hz / hz) ** 6) * (1 + (hz / band.high_hz) ** 120))
    gain = gain.astype(np.float32)[:, None]
    spectrum *= (gain[:-1] + np.diff(gain, axis=0) * _RAMP).ravel()[: len(spectrum)]
    if response is not None:
        spectrum = spectrum * fft.rfft(response, size)
    return fft.irfft(spectrum, size)


def distort(rng: Generator, speech: Any, noise: Any, rate: int) -> tuple[Any, Any]:
    """Sometimes clip, code with µ-law, start late, fade in or drop out, as real files do."""
    draw = rng.random()
    if draw < 0.05:
        mixture = speech + noise
        size = np.abs(mixture) + 1e-9
        peak = float(size.max())
        if draw < 0.03:
            gain = np.minimum(1, peak * rng.uniform(0.3, 0.8) / size)
            return speech * gain, noise * gain
        steps = np.round(np.log1p(255 * size / peak) * (127 / np.log(256)))
        coded = np.sign(mixture) * np.expm1(steps * (np.log(256) / 127)) * (peak / 255)
        return speech, (coded - speech).astype(np.float32)
    # The engine skips frames of zeros, so no run of them here is longer than it would see.
    hop = int(0.0146 * rate)
    ramp: Any
    if draw < 0.3:
        span, ramp = slice(int(rng.integers(hop + hop // 12))), np.float32(0)
    elif draw < 0.4:
        span = slice(int(rng.uniform(0.5, 6) * hop))
        ramp = np.geomspace(log_uniform(rng, 1e-4, 0.1), 1, span.stop, dtype=np.float32)
    elif draw < 0.44:
        start = int(rng.integers(len(noise) - 2 * hop))
        span, ramp = slice(start, start + int(rng.integers(hop, 2 * hop))), np.float32(0)
    else:
        return speech, noise
    speech[span] *= ramp
    noise[span] *= ramp
    return speech, noise
