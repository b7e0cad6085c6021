"""Voices that the sources lack, made from clean speech with the WORLD vocoder."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyworld
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from training.corpus.measures import Spectrogram
from training.corpus.packs import RATE, Audio, Clip, Corpus, quantised

Floats = NDArray[np.float64]
Rng = np.random.Generator

_FRAME_RATE = 100
_FFT_SIZE = 1024
_FREQUENCIES = np.fft.rfftfreq(_FFT_SIZE, 1 / RATE)
_SCALE = np.array([-5, -3, -1, 0, 2, 4, 5, 7])
_SYLLABLE_FRAMES = 8
_HIGHEST_HZ = 1300.0
_DRY_FALL_DB = 26.0


@dataclass(frozen=True)
class Voice:
    """Pitch in Hz (0 where unvoiced) and spectral envelope, every 10 ms."""

    pitch: Floats
    envelope: Floats
    breath: float = 0.003  # the aperiodicity at 0 Hz

    def at(self, frames: Floats) -> Voice:
        """The voice at positions that may lie between frames."""
        below = np.floor(frames).astype(int)
        above, part = np.minimum(below + 1, len(self.pitch) - 1), (frames - below)[:, None]
        envelope = (1 - part) * self.envelope[below] + part * self.envelope[above]
        return replace(self, pitch=self.pitch[np.round(frames).astype(int)], envelope=envelope)

    def with_formants(self, factor: float) -> Voice:
        bins = np.minimum(np.arange(len(_FREQUENCIES)) / factor, len(_FREQUENCIES) - 1)
        return replace(self, envelope=self.envelope[:, np.round(bins).astype(int)])

    def syllables(self) -> list[tuple[int, int, int]]:
        """The first frame, the loudest and the end of each long and strong voiced stretch."""
        edges = np.flatnonzero(np.diff(self.pitch > 0, prepend=False, append=False))
        power = self.envelope.sum(axis=1)
        return [
            (start, start + int(np.argmax(power[start:end])), end)
            for start, end in edges.reshape(-1, 2)
            if end - start >= _SYLLABLE_FRAMES and power[start:end].max() > power.max() / 30
        ]


def made_clips(speech: Corpus, minutes: float, rng: Rng) -> Iterator[Clip]:
    """About `minutes` of voices, grouped by style. A dry stretch of speech serves every style."""
    left, failures = minutes * 60 * RATE, 0
    while left > 0 and failures < 500:
        audio = speech.clip(rng, 5 * RATE)
        is_dry = Spectrogram.of(audio, RATE).fall_db() >= _DRY_FALL_DB
        if not is_dry or len((voice := _analysed(audio)).syllables()) < 3:
            failures += 1
            continue
        failures = 0
        for style, (restyle, weight) in _STYLES.items():
            audio = _synthesised(restyle(voice, rng))
            left -= len(audio)
            yield Clip(quantised(audio), style, style, weight)


def _analysed(audio: Audio) -> Voice:
    samples = audio.astype(np.float64)
    pitch, times = pyworld.dio(samples, RATE, frame_period=1000 / _FRAME_RATE)
    pitch = pyworld.stonemask(samples, pitch, times, RATE)
    return Voice(pitch, pyworld.cheaptrick(samples, pitch, times, RATE, fft_size=_FFT_SIZE))


def _synthesised(voice: Voice) -> Audio:
    # A fixed aperiodicity that rises with frequency stands in for WORLD's slow estimate.
    rising = voice.breath ** (1 - 0.85 * _FREQUENCIES / _FREQUENCIES[-1])
    aperiodicity = np.where(voice.pitch[:, None] > 0, rising, 1.0)
    envelope = voice.envelope * (_FREQUENCIES**4 / (_FREQUENCIES**4 + 80.0**4))
    envelope = np.ascontiguousarray(envelope + envelope.max() * 1e-16)
    pitch = np.minimum(voice.pitch, _HIGHEST_HZ)
    audio = pyworld.synthesize(pitch, envelope, aperiodicity, RATE, 1000 / _FRAME_RATE)
    fade = np.minimum(1, np.arange(len(audio)) / (0.01 * RATE))
    return np.pad(audio * fade * fade[::-1], RATE // 10).astype(np.float32)


def _between(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _wander(rng: Rng, frames: int, slowness: float) -> Floats:
    """A smooth random course with a deviation of about 1."""
    return gaussian_filter1d(rng.standard_normal(frames), slowness) * np.sqrt(3.5 * slowness)


def _raised(voice: Voice, rng: Rng) -> Voice:
    """A child, a call or a shriek: higher, often slower, and brighter."""
    voice = voice.at(np.arange(0, len(voice.pitch) - 1, _between(rng, 0.65, 1.1)))
    contour = (voice.pitch / np.median(voice.pitch[voice.pitch > 0])) ** rng.uniform(0.5, 1.1)
    pitch = contour * _between(rng, 250, 1000) * (1 + 0.004 * _wander(rng, len(contour), 1))
    effort = np.clip(_FREQUENCIES / 500, 0.3, 6) ** rng.uniform(0, 1.5)
    envelope = voice.envelope * np.where(pitch[:, None] > 0, effort, 1)
    return Voice(pitch, envelope, _between(rng, 0.002, 0.08)).with_formants(rng.uniform(1, 1.25))


def _sung(voice: Voice, rng: Rng) -> Voice:
    """Each syllable on a note of a scale, its vowel held, with vibrato."""
    frames, notes, done, degree = [], [], 0, 3
    for _, peak, end in voice.syllables()[:7]:
        held = np.linspace(peak, min(peak + 2, end - 1), int(_FRAME_RATE * _between(rng, 0.15, 3)))
        frames.append(np.concatenate([np.arange(done, peak), held, np.arange(held[-1], end)]))
        degree = int(np.clip(degree + rng.integers(-2, 3), 0, len(_SCALE) - 1))
        notes.append(np.full(len(frames[-1]), float(_SCALE[degree])))
        done = end
    voice = voice.at(np.concatenate(frames))
    count = len(voice.pitch)
    cycles = np.cumsum(rng.uniform(4.5, 7) + 0.3 * _wander(rng, count, 30)) / _FRAME_RATE
    vibrato = _between(rng, 0.05, 1) * np.sin(2 * np.pi * cycles)
    melody = gaussian_filter1d(np.concatenate(notes), 3) + vibrato + 0.08 * _wander(rng, count, 6)
    pitch = (voice.pitch > 0) * _between(rng, 120, 750) * 2 ** (melody / 12)
    swell = 10 ** ((1.5 * _wander(rng, count, 25) + vibrato) / 10)
    sung = Voice(pitch, voice.envelope * swell[:, None], _between(rng, 0.001, 0.02))
    return sung.with_formants(rng.uniform(0.97, 1.12))


def _whispered(voice: Voice, rng: Rng) -> Voice:
    """No pitch, and vowels without their low end, about as weak as the consonants."""
    thin = 1 / (1 + (rng.uniform(500, 1100) / np.maximum(_FREQUENCIES, 1)) ** 4)
    voiced = gaussian_filter1d((voice.pitch > 0).astype(float), 1.5)[:, None]
    envelope = voice.envelope * thin * _between(rng, 0.15, 0.6) ** voiced
    return Voice(np.zeros_like(voice.pitch), envelope).with_formants(rng.uniform(1, 1.1))


def _laughing(voice: Voice, rng: Rng) -> Voice:
    """Bouts of breathy bursts on one vowel, falling in pitch and level."""
    syllables, top = voice.syllables(), _between(rng, 180, 750)
    pitches, envelopes = [], []
    for _ in range(rng.integers(2, 4)):
        vowel = voice.envelope[syllables[rng.integers(len(syllables))][1]]
        aspiration = vowel * np.minimum(_FREQUENCIES / 900, 1.5) ** 2 * _between(rng, 0.01, 0.2)
        period, voiced = _FRAME_RATE / rng.uniform(4, 7), rng.uniform(0.35, 0.65)
        for burst in range(rng.integers(3, 10)):
            phase = np.linspace(0, 1, int(period * rng.uniform(0.85, 1.2)), endpoint=False)
            arch = np.sin(np.pi * np.clip((phase - 0.25) / voiced, 0, 1)) ** 2
            glide = rng.uniform(0.9, 1.1) + 0.15 * arch - 0.2 * phase
            pitches.append((arch > 0.02) * top * 0.96**burst * glide)
            puff = np.sin(np.pi * phase) ** 2
            level = 0.8**burst * _between(rng, 0.5, 2)
            envelopes.append(level * (np.outer(arch, vowel) + np.outer(puff, aspiration)))
        pitches.append(np.zeros(rng.integers(15, 50)))
        envelopes.append(np.zeros((len(pitches[-1]), len(vowel))))
    laugh = Voice(np.concatenate(pitches), np.concatenate(envelopes), _between(rng, 0.02, 0.3))
    return laugh.with_formants(rng.uniform(1, 1.2))


_STYLES: dict[str, tuple[Callable[[Voice, Rng], Voice], float]] = {
    "raised": (_raised, 1.5),
    "sung": (_sung, 1.0),
    "whispered": (_whispered, 0.7),
    "laughing": (_laughing, 1.0),
}
