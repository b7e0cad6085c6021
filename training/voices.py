"""What a scene should keep: one or two talkers of any kind, and a telephone's tones."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage

from training import acoustics
from training.acoustics import Channel, unit
from training.corpus import RATE, Corpus
from training.cries import cries
from training.noises import log_uniform

Corpora = Mapping[tuple[str, int], Corpus]  # by kind and rate
LABELS_HZ = 125  # labels of speech presence a second
_KINDS = {"speech": 0.81, "made": 0.06, "expressive": 0.07, "cries": 0.06}
_KEYPAD_HZ = (697, 770, 852, 941), (1209, 1336, 1477, 1633)


class Voices(NamedTuple):
    sound: Any  # the near talker has unit level while active
    late: Any  # the reverberation that is to go. Unless that is asked for, rooms are not noise
    active: Any  # at `LABELS_HZ`


def voices(
    rng: Generator,
    corpora: Corpora,
    size: int,
    rate: int,
    band: Channel,
    snr_db: float,
    dereverb: bool,
) -> Voices:
    """A far talker stands above the noise, since one buried in it would pass for babble."""
    seconds = size / rate
    turns = list(_turns(rng, seconds))
    draw = rng.random() if len(turns) > 1 else 1.0
    turns = turns[::-1] if draw < 0.3 and rng.random() < 0.7 else turns  # either may be the first
    talker = partial(_talker, rng, corpora, size, rate, band, dereverb)
    sound, late, active = talker(turns[:: 2 if draw < 0.3 else 1], False)
    if draw < 0.23:
        is_far = draw < 0.17 and snr_db > 10
        other, other_late, also = talker(turns[1::2], is_far)
        least_db = np.clip(3 - snr_db, -28 if is_far else -10, -3)
        level = 10 ** (rng.uniform(least_db, -6 if is_far else 6) / 20)
        sound, late, active = sound + other * level, late + other_late * level, active | also
    elif draw < 0.3:
        for start, stop in turns[1::2]:
            tones = _tones(rng, int((stop - start) * rate), rate)[: size - int(start * rate)]
            sound[int(start * rate) :][: len(tones)] += tones
    return Voices(sound, late, active)


def _turns(rng: Generator, seconds: float) -> Iterator[tuple[float, float]]:
    start = 0.0 if rng.random() < 0.3 else log_uniform(rng, 0.08, min(2.5, seconds / 3))
    while start < seconds - 0.3:
        stop = min(start + log_uniform(rng, 1.2, 6), seconds)
        yield start, stop
        start = stop + log_uniform(rng, 0.05, 1 if rng.random() < 0.7 else 4)


def _talker(
    rng: Generator,
    corpora: Corpora,
    size: int,
    rate: int,
    band: Channel,
    dereverb: bool,
    turns: Any,
    is_far: bool,
) -> Voices:
    kind = str(rng.choice(list(_KINDS), p=list(_KINDS.values())))
    kind = kind if kind == "cries" or (kind, RATE) in corpora else "speech"
    # At the full rate, a voice with nothing above 8 kHz is drawn now and then too.
    corpus = corpora.get((kind, rate if rng.random() < 0.9 else RATE), corpora.get((kind, RATE)))
    source_rate = corpus.rate if corpus else RATE
    draw = rng.random()
    if kind == "speech":
        speed = log_uniform(rng, 1.2, 3) if draw < 0.09 else rng.uniform(0.85, 1.16)
    else:
        speed = log_uniform(rng, 0.8, 1.7 if kind == "expressive" else 1.25)
    response = None
    if is_far or rng.random() < (0.8 if dereverb else 0.15):
        direct_db = rng.uniform(*((-4, 8) if is_far else (-9, 12) if dereverb else (2, 20)))
        response = acoustics.room(rng, corpora.get(("rooms", rate)), rate, direct_db, dereverb)
    # Room for the reverberation's end, which the transform would otherwise wrap round.
    padded = fft.next_fast_len(size + (rate // 20 if response is None else rate), real=True)
    dry = np.zeros(fft.next_fast_len(int(padded * speed * source_rate / rate), True), np.float32)
    pace = len(dry) / padded * rate  # the source's samples in a second of the scene
    clips = corpus.clips(rng, int(8 * pace)) if corpus else cries(rng)
    # Someone who laughs or shouts has often just been talking.
    other = corpora.get(("speech", source_rate)) if kind != "speech" and draw < 0.5 else None
    talk = other.clips(rng, int(8 * pace)) if other else clips
    for turn, (start, stop) in enumerate(turns):
        at, end = int(start * pace), int(stop * pace)
        while at < end - pace / 8:
            clip = next(clips if turn % 2 or len(turns) == 1 else talk)
            clip = clip * (log_uniform(rng, 0.6, 1.6) / _active(clip, pace)[0])
            skip = int(rng.integers(len(clip) // 3 + 1)) if at == 0 and rng.random() < 0.5 else 0
            clip = clip[skip : skip + end - at]
            fade = np.linspace(0, 1, min(int(pace / 25), len(clip)), dtype=np.float32)
            clip[: len(fade) // 4] *= fade[::4][: len(fade) // 4]
            clip[-len(fade) :] *= fade[::-1]
            dry[at : at + len(clip)] = clip
            at += len(clip) + int(log_uniform(rng, 0.02, 0.3) * pace)
    curve = acoustics.equaliser(rng, rng.uniform(-2, 2), 3.0, hinge_hz=300)
    if rng.random() < 0.3:  # a close microphone has stronger sibilants than most corpora
        curve[-4:] += rng.uniform(0, 12) * np.array([0.6, 1, 1, 1])
    curve[:2] -= 30
    responses = acoustics.early_and_late(response, rate) if dereverb else response
    sound, *rest = np.atleast_2d(acoustics.shape(dry, padded, rate, curve, band, responses))[
        :, :size
    ]
    level, active = _active(sound, rate)
    if response is not None:  # the room's ringing is no sign of a talker
        spoken = _active(dry, pace)[1]
        at = (np.arange(len(active)) * (pace / LABELS_HZ) / int(pace / LABELS_HZ)).astype(int)
        active = spoken[np.minimum(at, len(spoken) - 1)]
    # The gaps inside a phrase count as speech.
    closed = ndimage.binary_closing(np.pad(active, 20), np.ones(20))[20:-20]
    return Voices(sound * (1 / level), sum(rest) * (1 / level), closed)


def _active(sound: Any, rate: float) -> tuple[float, Any]:
    """The level while it sounds, and when it is within 32 dB of that."""
    step = min(int(rate / LABELS_HZ), len(sound))
    blocks = sound[: len(sound) // step * step].reshape(-1, step)
    energy = np.einsum("ij,ij->i", blocks, blocks)
    loud = energy[energy >= 0.03 * energy.mean()].mean() + 1e-12
    return float(np.sqrt(loud / step)), energy > 6e-4 * loud


def _tones(rng: Generator, size: int, rate: int) -> Any:
    """Keypad presses or beeps, near a voice's level."""
    result, at = np.zeros(size, np.float32), 0
    is_keypad, level = rng.random() < 0.6, log_uniform(rng, 0.25, 2.5)
    beep_hz = rng.choice([440, 850, 1000, 1400, log_uniform(rng, 400, 2500)])
    while True:
        length = int(log_uniform(rng, 0.06, 0.4 if is_keypad else 1.2) * rate)
        if at + length > size:
            return result
        pitches = [rng.choice(row) for row in _KEYPAD_HZ] if is_keypad else [beep_hz]
        angles = np.outer(pitches, np.arange(length) * (2 * np.pi / rate))
        edge = np.minimum(np.arange(length), np.arange(length)[::-1]) / rng.uniform(1, rate / 200)
        result[at : at + length] = level * unit(np.sin(angles).sum(axis=0)) * np.minimum(edge, 1)
        at += length + int(log_uniform(rng, 0.04, 0.4 if is_keypad else 2) * rate)
