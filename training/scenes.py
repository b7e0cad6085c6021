"""Random scenes: voices to keep, and noises to remove."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage

from training import acoustics, noises
from training.acoustics import Channel, fill, unit
from training.corpus import RATE
from training.noises import log_uniform
from training.voices import LABELS_HZ, Corpora, voices
from unhiss.prior.learned.shape import ALL_BANDS

# Kinds of noise, and how often each is drawn.
_KINDS = {
    "noise": 0.46,
    "chatter": 0.08,
    "babble": 0.12,
    "music": 0.04,
    "hiss": 0.07,
    "swell": 0.06,
    "wind": 0.04,
    "hum": 0.03,
    "clatter": 0.09,
    "melody": 0.01,
}
_DEREVERB_SHARE, _JINGLE_SHARE = 0.2, 0.04  # of the scenes for `studio`


class Plan(NamedTuple):
    share: float
    snr_db: tuple[float, float] | None  # of the mixed noises
    floor: float  # the chance of a steady floor
    has_voice: bool = True


_PLANS = (
    Plan(0.30, (-8, 5), 0.15),
    Plan(0.38, (3, 20), 0.3),
    Plan(0.08, (20, 38), 0.4),
    Plan(0.15, None, 1.0),
    Plan(0.07, None, 0.0),
    Plan(0.02, (0, 20), 0.3, has_voice=False),
)


class Scene(NamedTuple):
    speech: Any  # the target
    noise: Any
    active: Any  # whether someone is speaking, at `voices.LABELS_HZ`
    nyquist_hz: float = np.inf  # as if sampled at twice this
    music: Any = np.zeros(1)  # its share of the power, at the same rate
    dereverb: bool = False  # whether the voices' late reverberation is part of `noise`
    # The whole recording's floor by band, and its loud level, over those of this stretch of it.
    elsewhere: tuple[Any, float] = (1.0, 1.0)


def scene(rng: Generator, corpora: Corpora, size: int, rate: int, is_studio: bool = False) -> Scene:
    """`size` samples, a length that transforms quickly, with the speech at unit level."""
    plan = _PLANS[rng.choice(len(_PLANS), p=[each.share for each in _PLANS])]
    band = acoustics.channel(rng, rate)
    snr_db = rng.uniform(*plan.snr_db) if plan.snr_db else np.inf
    dereverb = is_studio and rng.random() < _DEREVERB_SHARE
    speech, late, active = voices(rng, corpora, size, rate, band, snr_db, dereverb)
    if rng.random() < 0.3:  # the noise enters after the filter that the voice went through
        band = Channel(high_hz=0.97 * band.nyquist_hz)
    noise, music = np.zeros((2, size), np.float32)
    if plan.snr_db:
        noise, music = _mixed(rng, corpora, size, rate, band) * 10 ** (-snr_db / 20)
    if rng.random() < plan.floor:
        noise += unit(_floor(rng, size, rate, band)) * 10 ** (-rng.uniform(18, 56) / 20)
    if band.low_hz < 20 and noise.any() and rng.random() < 0.3:  # recorded noise lacks it
        level = min(float(noise.std()) * 10, 1) * log_uniform(rng, 0.05, 1.5)
        noise += unit(noises.rumble(rng, size, rate)) * level
    if not noise.any():  # no real recording has digital silence between its words
        noise += unit(_floor(rng, size, rate, band)) * 10 ** (-rng.uniform(58, 85) / 20)
    if plan.has_voice:
        noise += late
    else:
        speech, active = 0 * speech, np.zeros_like(active)
    if is_studio and rng.random() < _JINGLE_SHARE:
        jingle, talk = _jingle(rng, corpora, size, rate, band)
        speech, music = speech * talk, music + jingle
        noise += jingle + (talk - 1) * late * plan.has_voice
        active = active & (talk[:: rate // LABELS_HZ][: len(active)] > 0.5)
    share = _powers(music, rate) / _powers(speech + noise, rate)
    speech, noise = acoustics.distort(rng, speech, noise, rate)
    return Scene(
        speech, noise, active, band.nyquist_hz, share.clip(0, 1), dereverb, _elsewhere(rng)
    )


def _mixed(rng: Generator, corpora: Corpora, size: int, rate: int, band: Channel) -> Any:
    """Rows: up to three noises at unit level together, and the music among them."""
    rows = np.zeros((2, size), np.float32)
    for layer in range(rng.choice([1, 2, 3], p=[0.5, 0.38, 0.12])):
        kind = str(rng.choice(list(_KINDS), p=list(_KINDS.values())))
        level_db = rng.uniform(-18, 0) if layer else 0
        sound = unit(_sound(rng, corpora, size, rate, band, kind)) * 10 ** (level_db / 20)
        rows[: 2 if kind in ("music", "melody") else 1] += sound
    if rng.random() < 0.08:  # the noise starts or stops
        at = int(rng.integers(size))
        rows[:, slice(at) if rng.random() < 0.5 else slice(at, None)] *= log_uniform(rng, 0.01, 0.5)
    return rows * (1 / (float(rows[0].std()) + 1e-9))


def _jingle(rng: Generator, corpora: Corpora, size: int, rate: int, band: Channel) -> Any:
    """Music near the voice's level for part of the scene, and the curve that mutes the voice."""
    length = int(rng.uniform(0.4, 1) * size)
    start = int(rng.choice([0, size - length, int(rng.integers(size - length + 1))]))
    since, fade = np.arange(size, dtype=np.float32) - start, log_uniform(rng, 0.01, 0.6) * rate
    curve = np.clip(np.minimum(since, length - since) / fade, 0, 1)
    sound = _sound(rng, corpora, size, rate, band, "music" if rng.random() < 0.8 else "melody")
    return unit(sound) * curve * log_uniform(rng, 0.25, 1.8), 1 - curve


def _powers(sound: Any, rate: int) -> Any:
    """At `LABELS_HZ`, over a quarter of a second."""
    step = rate // LABELS_HZ
    blocks = sound[: len(sound) // step * step].reshape(-1, step)
    return np.abs(ndimage.uniform_filter1d(np.einsum("ij,ij->i", blocks, blocks), 31)) + 1e-12


def _elsewhere(rng: Generator) -> tuple[Any, float]:
    """The rest of a recording may have a lower floor, and louder or fewer words."""
    floor_db: Any = rng.uniform(-1, 1)
    loud_db = rng.uniform(-3, 4)
    if rng.random() < 0.2:
        knots = rng.uniform(-20, 2) + 4 * rng.standard_normal(6)
        floor_db = np.interp(np.linspace(0, 5, ALL_BANDS), np.arange(6), knots)
    if rng.random() < 0.2:
        loud_db = rng.uniform(-20, 20)
    return 10 ** (floor_db / 10), 10 ** (loud_db / 10)


def _sound(rng: Generator, corpora: Corpora, size: int, rate: int, band: Channel, kind: str) -> Any:
    kind = "melody" if kind == "music" and (kind, RATE) not in corpora else kind
    tilt, direct_db = rng.uniform(-4, 2), rng.uniform(-8, 10) if rng.random() < 0.25 else None
    if kind == "chatter":  # a place in which a few distant voices can be made out
        place = unit(_sound(rng, corpora, size, rate, band, "noise"))
        return place + unit(_sound(rng, corpora, size, rate, band, "few")) * rng.uniform(0.3, 1.2)
    if kind in ("noise", "music"):
        corpus = corpora.get((kind, rate), corpora[kind, RATE])
        length = size * log_uniform(rng, 0.7, 1.4) * corpus.rate / rate
        sound = fill(corpus, rng, fft.next_fast_len(int(length), real=True))
        sound = sound[::-1] if rng.random() < 0.1 else sound
    elif kind in ("babble", "few"):
        corpus = corpora.get(("speech", rate), corpora["speech", RATE])
        length = fft.next_fast_len(size * corpus.rate // rate, real=True)
        talkers = range(int(log_uniform(rng, *((4, 20) if kind == "babble" else (1.5, 5)))))
        sound = sum(unit(fill(corpus, rng, length)) * rng.uniform(0.5, 1) for _ in talkers)
        tilt, direct_db = rng.uniform(-3, 1), rng.uniform(-12, 5)
    else:
        sound = getattr(noises, kind)(rng, size, rate)
        tilt = rng.uniform(-8, 1) if kind in ("hiss", "swell") else rng.uniform(-2, 2)
        direct_db = None if kind in ("hiss", "swell", "wind") else direct_db
    response = None
    if direct_db is not None:
        response = acoustics.room(rng, corpora.get(("rooms", rate)), rate, direct_db)
    curve = acoustics.equaliser(rng, tilt, 5.0, log_uniform(rng, 30, 400))
    return acoustics.shape(sound, size, rate, curve, band, response)


def _floor(rng: Generator, size: int, rate: int, band: Channel) -> Any:
    """Steady hiss of any colour, hum, or both."""
    draw, sound = rng.random(), np.zeros(size, np.float32)
    if draw < 0.75:
        tilt = rng.choice([0, -3, rng.uniform(-7, 2)])
        curve = acoustics.equaliser(rng, tilt, rng.choice([0, 4]), log_uniform(rng, 20, 200))
        sound += unit(acoustics.shape(noises.hiss(rng, size, rate), size, rate, curve, band, None))
    if draw > 0.55:
        curve = acoustics.equaliser(rng, 0, 0, 20)
        hum = acoustics.shape(noises.hum(rng, size, rate), size, rate, curve, band, None)
        sound += unit(hum) * log_uniform(rng, 0.2, 5)
    return sound
