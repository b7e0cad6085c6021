"""Seeded test signals."""

import numpy as np
import soundfile
from scipy.signal import resample_poly

from tools.make_sample import PAUSES_S, room_noise
from unhiss import sample


def white(seconds, rate=16000, level=0.02, seed=0):
    return level * np.random.default_rng(seed).standard_normal(int(seconds * rate))


def noisy_speech(rate=16000):
    """The package's own sample."""
    audio, own_rate = soundfile.read(sample.SAMPLE)
    return resample_poly(audio, rate, own_rate)


def clean_speech(rate=16000):
    """The sample's voice alone: its noise is seeded, so it can be made again and subtracted."""
    audio, own_rate = soundfile.read(sample.SAMPLE)
    noise, pause = room_noise(len(audio), own_rate), slice(int(PAUSES_S[0] * own_rate))
    audio -= noise * (audio[pause] @ noise[pause]) / (noise[pause] @ noise[pause])
    assert level_db(audio[pause]) < level_db(audio) - 70
    return resample_poly(audio, rate, own_rate)


def level_db(audio):
    return 10 * np.log10(np.mean(np.square(audio, dtype=float)))
