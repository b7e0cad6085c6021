"""What holds whatever the network believes: a steady floor goes, and an offset does no harm."""

import numpy as np
import pytest

import unhiss
from tests.signals import level_db, noisy_speech, white
from unhiss.prior import LearnedPrior, load


@pytest.fixture(scope="module")
def credulous():
    """A network that takes everything for speech."""
    arrays = dict(load("learned").arrays)
    for layer in ("output", "upper.output", "upper.presence", "filter.taps"):
        for part in ("weight", "bias"):
            arrays[f"{layer}.{part}"] = 0 * arrays[f"{layer}.{part}"]
    for layer in ("output", "upper.output"):
        arrays[f"{layer}.bias"].reshape(4, -1)[:] = [[3], [5], [0], [-9]]
    arrays["upper.presence.bias"] += 9
    return LearnedPrior(arrays)


def note(seconds, rate, pitch=220):
    time = np.arange(int(seconds * rate)) / rate
    return 0.1 * sum(np.sin(2 * np.pi * pitch * n * time + n * n) / n for n in range(1, 17))


def floor(kind, seconds, rate):
    hiss = white(seconds, rate, 1)
    if kind == "pink":
        hiss = np.fft.irfft(np.fft.rfft(hiss) / np.sqrt(np.arange(len(hiss) // 2 + 1) + 100))
    sound = note(seconds, rate, 50) + 1e-3 * hiss if kind == "hum" else hiss
    return sound / sound.std()


@pytest.mark.parametrize("rate", [16000, 48000])
@pytest.mark.parametrize("kind", ["white", "pink", "hum"])
def test_a_faint_floor_goes_in_each_pause_and_the_sound_stays(credulous, kind, rate):
    sound = np.r_[np.zeros(rate * 3 // 2), np.tile(np.r_[note(1, rate), np.zeros(rate)], 4)]
    noise = 1e-3 * floor(kind, 9.5, rate)
    output = unhiss.enhance(sound + noise, rate, prior=credulous)
    turns = output[rate * 3 // 2 :].reshape(4, 2 * rate)
    assert level_db(turns[:, rate * 13 // 10 : rate * 19 // 10]) < level_db(noise) - 20
    assert level_db(output - sound) < level_db(noise)


def test_a_floor_alone_goes_after_four_seconds_and_counts_as_a_pause(credulous):
    seen = unhiss.analyze(white(8), 16000, prior=credulous)
    assert level_db(seen.enhanced[:48000]) > level_db(white(8)) - 1
    assert level_db(seen.enhanced[72000:120000]) < level_db(white(8)) - 20
    assert seen.speech_probability[280:470].max() < 0.5


@pytest.mark.parametrize(("lead_s", "held_s"), [(0, 3), (1, 7)])
def test_a_held_note_is_no_floor(credulous, lead_s, held_s):
    sound = np.r_[np.zeros(16000 * lead_s), note(held_s, 16000)]
    output = unhiss.enhance(sound + white(lead_s + held_s, level=1e-4), 16000, prior=credulous)
    assert level_db(output - sound) < level_db(sound) - 35


@pytest.mark.parametrize("delay_ms", [32, 8])
@pytest.mark.parametrize("offset", [0.05, -3])
def test_an_offset_changes_nothing_else(offset, delay_ms):
    audio = noisy_speech()[:48000] + 1e-9
    plain, shifted = (
        unhiss.enhance(np.pad(x, 300), 16000, delay_ms=delay_ms) for x in (audio, audio + offset)
    )
    left = np.pad(np.full(len(audio), offset * 10 ** (-45 / 20)), 300)
    assert level_db(shifted - left - plain) < level_db(plain) - 60
