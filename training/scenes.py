"""Random scenes: a talker and noises, in a room, through a channel."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.signal import butter, sosfiltfilt

from training import noises
from training.corpus import RATE, Corpus
from training.noises import log_uniform

_CURVE_HZ = np.geomspace(20, RATE / 2, 12)
_SUBSONIC = butter(2, 30, fs=RATE, output="sos")
# Kinds of noise, and how often each is drawn.
_KINDS = {
    "recorded": 0.5,
    "babble": 0.15,
    "hiss": 0.09,
    "swell": 0.05,
    "wind": 0.05,
    "hum": 0.04,
    "clatter": 0.09,
    "melody": 0.03,
}


class Scene(NamedTuple):
    speech: Any  # the target. It keeps its room: unhiss removes noise, not reverberation.
    noise: Any
    narrow: bool  # as if sampled at 8 kHz
    is_clean: bool = False  # whether a listener would find nothing to remove


class Composer:
    """Draws scenes from corpora of speech, noise and, optionally, impulse responses."""

    def __init__(self, speech: Corpus, noise: Corpus, rooms: Corpus | None) -> None:
        self._speech, self._noise, self._rooms = speech, noise, rooms

    def scene(self, rng: Generator, size: int) -> Scene:
        """`size` samples, with the speech near unit level."""
        band, narrow = _channel(rng)
        draw = rng.random()
        has_tone = draw > 0.82 or 0.025 < draw < 0.33
        speech = self._talker(rng, size, band, waits=rng.random() < (0.9 if has_tone else 0.4))
        noise = np.zeros(size, np.float32)
        for layer in range(rng.choice([1, 2, 3], p=[0.4, 0.42, 0.18])):
            level_db = rng.uniform(-18, 0) if layer else 0
            sound = self._sound(rng, size, band if narrow or rng.random() < 0.6 else None)
            noise += unit(sound) * 10 ** (level_db / 20)
        if rng.random() < 0.06:  # the noise starts or stops
            step = np.arange(size) < rng.integers(size)
            noise *= np.where(step ^ (rng.random() < 0.5), 1, log_uniform(rng, 0.02, 0.5))
        snr_db = rng.uniform(-6, 22) if draw < 0.74 else rng.uniform(22, 34) if draw < 0.8 else 90
        noise = unit(noise) * 10 ** (-snr_db / 20)
        if draw < 0.81 and _passes_rumble(band) and rng.random() < 0.35:  # recorded noise lacks it
            noise += unit(noises.rumble(rng, size)) * 10 ** (rng.uniform(-15, 5) / 20)
        if has_tone:
            # Any noise can be faint, so that its kind does not tell whether a recording is clean.
            floor = self._sound(rng, size, band) if rng.random() < 0.5 else _air(rng, size, band)
            tone, subsonic = _room_tone(rng, floor, band)
            speech, noise = speech + tone, noise + subsonic
        if draw < 0.025:
            speech *= 0
        return Scene(*_distort(rng, speech, noise), narrow, is_clean=draw > 0.81)

    def _talker(self, rng: Generator, size: int, band: Any, waits: bool) -> Any:
        speed = rng.uniform(0.86, 1.16) if rng.random() < 0.7 else 1.0
        length = fft.next_fast_len(int(size * speed), real=True)
        dry = np.zeros(length, np.float32)
        start = int(rng.uniform(0.1, 1.0) * RATE) if waits else 0
        while start < length - RATE // 4:
            clip = self._speech.clip(rng, length - start)
            fade = np.linspace(0, 1, min(160, len(clip)), dtype=np.float32)
            clip[: len(fade)] *= fade
            clip[-len(fade) :] *= fade[::-1]
            dry[start : start + len(clip)] = unit(clip) * log_uniform(rng, 0.6, 1.6)
            start += len(clip) + int(log_uniform(rng, 0.05, 3) * RATE)
        if rng.random() < 0.7:  # no real recording has digital silence between its words
            dry += noises.hiss(rng, length) * log_uniform(rng, 3e-4, 4e-3)
        curve = _curve(rng, rng.uniform(-2, 2), 3.0, hinge_hz=300)
        if rng.random() < 0.3:  # a close microphone has stronger sibilants than most corpora
            curve[-2:] += rng.uniform(0, 12) * np.array([0.6, 1])
        curve[:2] -= 30  # under 35 Hz a corpus holds only its own rumble and DC offset
        room = self._room(rng, rng.uniform(0, 18)) if rng.random() < 0.2 else None
        return unit(_shape(dry, size, curve, band, room))

    def _sound(self, rng: Generator, size: int, band: Any) -> Any:
        kind = rng.choice(list(_KINDS), p=list(_KINDS.values()))
        tilt, room = rng.uniform(-4, 2), None
        length = size
        if kind == "recorded":
            length = fft.next_fast_len(int(size * log_uniform(rng, 0.7, 1.4)), real=True)
            sound = fill(self._noise, rng, length)
            sound = sound[::-1] if rng.random() < 0.15 else sound
        elif kind == "babble":
            talkers = range(int(log_uniform(rng, 4, 20)))
            sound = sum(unit(fill(self._speech, rng, size)) * rng.uniform(0.5, 1) for _ in talkers)
            tilt, room = rng.uniform(-3, 1), self._room(rng, rng.uniform(-12, 5))
        else:
            sound = getattr(noises, kind)(rng, size)
            tilt = rng.uniform(-8, 1) if kind in ("hiss", "swell") else rng.uniform(-2, 2)
        if room is None and kind not in ("hiss", "swell", "wind") and rng.random() < 0.3:
            room = self._room(rng, rng.uniform(-8, 10))
        return _shape(sound, size, _curve(rng, tilt, 5.0, log_uniform(rng, 30, 400)), band, room)

    def _room(self, rng: Generator, direct_db: float) -> Any:
        """An impulse response whose direct sound is `direct_db` above its reverberation."""
        seconds = log_uniform(rng, 0.15, 0.9)
        time = np.arange(int(seconds * RATE), dtype=np.float32) / RATE
        if self._rooms is not None and rng.random() < 0.3:
            tail = self._rooms.clip(rng, 60 * RATE)
            tail = tail[np.abs(tail).argmax() + 16 :][: len(time)]
            tail = tail * np.exp(time[: len(tail)] * (-4 / seconds))
        else:
            tail = noises.hiss(rng, len(time)) * np.exp(time * (-6.9 / seconds))
            tail[1:] += rng.random() * tail[:-1]
        tail *= 10 ** (-direct_db / 20) / (np.linalg.norm(tail) + 1e-9)
        return np.concatenate([np.eye(1, int(rng.integers(16, 160)), dtype=np.float32)[0], tail])


def unit(sound: Any) -> Any:
    return sound * (1 / (float(np.sqrt(np.mean(sound * sound))) + 1e-9))


def fill(corpus: Corpus, rng: Generator, size: int) -> Any:
    pieces, have = [], 0
    while have < size:
        pieces.append(corpus.clip(rng, size - have))
        have += len(pieces[-1])
    return np.concatenate(pieces)


def _air(rng: Generator, size: int, band: Any) -> Any:
    curve = _curve(rng, rng.uniform(-7, -1), 4.0, log_uniform(rng, 20, 150))
    return _shape(noises.hiss(rng, size), size, curve, band, None)


def _room_tone(rng: Generator, floor: Any, band: Any) -> tuple[Any, Any]:
    """A good recording's faint background, to be left alone, and its part under 30 Hz, to go."""
    tone = unit(floor) * 10 ** (-rng.uniform(38, 55) / 20)
    if _passes_rumble(band) and rng.random() < 0.85:  # hardly audible, though far stronger
        tone += unit(noises.rumble(rng, len(tone), 15)) * 10 ** (-rng.uniform(17, 30) / 20)
    subsonic = sosfiltfilt(_SUBSONIC, tone).astype(np.float32)
    return tone - subsonic, subsonic


def _curve(rng: Generator, tilt: float, ripple_db: float, hinge_hz: float) -> Any:
    """An equaliser in dB at `_CURVE_HZ`: `tilt` dB an octave above the hinge, and random bumps."""
    octaves = np.log2(np.maximum(_CURVE_HZ, hinge_hz) / 1000)
    return tilt * octaves + rng.uniform(0, ripple_db) * rng.standard_normal(len(_CURVE_HZ))


def _channel(rng: Generator) -> tuple[Any, bool]:
    """The pass band in Hz, or None for all, and whether the rate is 8 kHz."""
    draw = rng.random()
    if draw < 0.72:
        return None, False
    low = rng.uniform(150, 400) if rng.random() < 0.4 else 1.0
    high = (
        rng.choice([rng.uniform(2800, 3600), 3850, 3850])
        if draw < 0.92
        else rng.uniform(5000, 7600)
    )
    return (low, high), bool(draw < 0.86)


def _passes_rumble(band: Any) -> bool:
    return band is None or bool(band[0] < 20)


def _shape(sound: Any, size: int, curve_db: Any, band: Any, room: Any) -> Any:
    """Stretch to `size` samples, equalise, band-limit and reverberate, in one transform."""
    spectrum = np.zeros(size // 2 + 1, np.complex64)
    source = fft.rfft(sound)[: len(spectrum)]
    spectrum[: len(source)] = source
    hz = np.arange(len(spectrum) // 8 + 1) * (8 * RATE / size) + 1
    gain = 10 ** (np.interp(hz, _CURVE_HZ, curve_db) / 20)
    if band is not None:
        gain /= np.sqrt((1 + (band[0] / hz) ** 6) * (1 + (hz / band[1]) ** 120))
    spectrum *= np.repeat(gain.astype(np.float32), 8)[: len(spectrum)]
    if room is not None:
        spectrum *= fft.rfft(room, size)
    return fft.irfft(spectrum, size)


def _distort(rng: Generator, speech: Any, noise: Any) -> tuple[Any, Any]:
    """Sometimes clip the mixture, or pass it through a µ-law codec."""
    mixture, draw = speech + noise, rng.random()
    peak = float(np.abs(mixture).max()) + 1e-9
    if draw < 0.03:
        gain = np.minimum(1, peak * rng.uniform(0.3, 0.8) / (np.abs(mixture) + 1e-9))
        return speech * gain, noise * gain
    if draw < 0.06:
        steps = np.round(np.log1p(255 * np.abs(mixture) / peak) * (127 / np.log(256)))
        coded = np.sign(mixture) * np.expm1(steps * (np.log(256) / 127)) * (peak / 255)
        return speech, (coded - speech).astype(np.float32)
    return speech, noise
