"""Echo, music and stereo."""

import numpy as np
import pytest
from scipy.signal import fftconvolve

import unhiss
from tests.signals import clean_speech, level_db, white
from unhiss import enhance

RATE = 16000
VOICE = clean_speech()
LEVEL = VOICE.std()


def tune(seconds):
    """Plucked chords."""
    rng, time = np.random.default_rng(0), np.arange(RATE) / RATE
    result = np.zeros((seconds + 1) * RATE)
    for start in range(0, seconds * RATE, RATE // 4):
        for pitch in 131 * 2 ** (rng.choice([0, 4, 7, 9, 12, 16, 19, 24], 3) / 12):
            note = sum(np.sin(2 * np.pi * n * pitch * time) / n for n in range(1, 7))
            result[start : start + RATE] += note * np.exp(-5 * time) * np.minimum(time * 200, 1)
    return result[: seconds * RATE] * (LEVEL / result.std())


def with_hiss(audio, under_db=35):
    return audio + np.random.default_rng(1).standard_normal(audio.shape) * LEVEL / 10 ** (
        under_db / 20
    )


def fall_db(before, after, span):
    return level_db(before[span]) - level_db(after[span])


def test_dereverb_removes_the_late_echo_and_spares_dry_speech():
    tail = white(0.7, level=1) * np.geomspace(1, 1e-3, int(0.7 * RATE))
    room = np.r_[1, tail / np.linalg.norm(tail)]
    wet, early = (fftconvolve(VOICE, each)[: len(VOICE)] for each in (room, room[:800]))
    noisy = with_hiss(wet)
    assert level_db(enhance(noisy, RATE) - wet) < level_db(wet) - 15
    assert level_db(enhance(noisy, RATE, dereverb=True) - early) < level_db(wet - early) - 2
    assert level_db(enhance(with_hiss(VOICE), RATE, dereverb=True) - VOICE) < level_db(VOICE) - 25


@pytest.mark.parametrize("seconds", [4, 20])
def test_a_jingle_stays_by_default_and_goes_for_a_corpus(seconds):
    noisy = with_hiss(np.r_[tune(seconds), np.zeros(2 * RATE), VOICE])
    jingle, pause = slice(seconds * RATE), slice((seconds + 1) * RATE, (seconds + 2) * RATE)
    cleaned = enhance(noisy, RATE)
    falls = [
        fall_db(noisy, cleaned, slice(n, n + RATE // 2)) for n in range(0, jingle.stop, RATE // 2)
    ]
    assert max(falls) < 1.5
    assert fall_db(noisy, cleaned, pause) > 20
    assert fall_db(noisy, enhance(noisy, RATE, keep="voice"), jingle) > 10


def test_a_loud_noise_is_not_taken_for_a_jingle():
    noisy = with_hiss(np.r_[white(4, level=LEVEL) * np.hanning(4 * RATE), VOICE])
    assert fall_db(noisy, enhance(noisy, RATE), slice(4 * RATE)) > 20


def test_a_bed_goes_by_default_and_stays_on_request():
    voice = np.r_[VOICE, np.zeros(2 * RATE), VOICE]
    bed = tune(20)[: len(voice)] / 8
    noisy = with_hiss(np.r_[np.zeros(2 * RATE), voice + bed], 40)
    alone, pause = slice(2 * RATE + len(VOICE), 4 * RATE + len(VOICE)), slice(2 * RATE - 800)
    assert fall_db(noisy, enhance(noisy, RATE), alone) > 15
    kept = enhance(noisy, RATE, keep="music")
    assert fall_db(noisy, kept, alone) < 1.5
    assert fall_db(noisy, kept, pause) > 15
    assert fall_db(noisy, enhance(noisy, RATE, keep="music", reduction_db=6), pause) < 6.1
    unbroken = noisy[2 * RATE :]
    assert (
        fall_db(
            unbroken,
            enhance(unbroken, RATE, keep="music"),
            slice(len(VOICE), len(VOICE) + 2 * RATE),
        )
        < 1.5
    )


def lanes(audio, **options):
    """For each channel but the first, whether it has the gain of the one before."""
    gain = unhiss.analyze(with_hiss(np.transpose(audio), 15), RATE, **options).gain
    return (np.diff(gain, axis=2) == 0).all(axis=(0, 1)).tolist()


def test_channels_that_hold_the_same_talker_share_a_gain():
    other, silence = VOICE[::-1], 0 * VOICE
    assert lanes([VOICE, VOICE / 3]) == lanes([VOICE, -np.roll(VOICE, 9)]) == [True]
    assert lanes([VOICE, other]) == lanes([VOICE, silence]) == [False]
    first, second = np.r_[VOICE, silence], np.r_[silence, other]
    assert lanes([first + second / 8, second + first / 8]) == [False]
    assert lanes([other, VOICE, VOICE / 2, silence]) == [False, True, False]


def test_link_channels_forces_either():
    assert lanes([VOICE, VOICE / 3], link_channels=False) == [False]
    assert lanes([VOICE, 0 * VOICE], link_channels=True) == [True]
