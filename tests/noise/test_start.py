from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import unhiss
from tests.signals import clean_speech, level_db, white
from unhiss.evaluation import pink_noise
from unhiss.tuning import CLASSIC

SENTENCES = Path(__file__).parents[3] / "shared" / "data" / "sentences"
TRUSTING = replace(CLASSIC, start_doubt_db=0)


def first_loss_db(audio, rate, **options):
    """What `classic` takes from the first 150 ms."""
    output = unhiss.enhance(audio[: rate // 4], rate, preset="classic", **options)
    first = slice(rate * 150 // 1000)
    return level_db(audio[first]) - level_db(output[first])


@pytest.mark.skipif(not SENTENCES.is_dir(), reason="needs the evaluation recordings")
def test_sentences_that_are_trimmed_to_their_first_sound_keep_it():
    losses = []
    for path in SENTENCES.glob("*.flac"):
        audio, rate = soundfile.read(path)
        start = np.argmax(np.abs(audio) > 0.1 * np.abs(audio).max())
        losses.append(first_loss_db(audio[start:], rate))
    assert len(losses) == 128
    assert np.sum(np.array(losses) > 6) <= 5


@pytest.mark.parametrize(("rate", "delay_ms"), [(8000, 32), (16000, 8), (44100, 32)])
def test_a_start_within_a_word_is_kept(rate, delay_ms):
    speech, step = clean_speech(rate), rate // 10
    cuts = [speech[start:] for start in range(0, len(speech) - rate, step)]
    cuts = [cut for cut in cuts if level_db(cut[: step // 4]) > level_db(speech) - 6]
    doubting, trusting = (
        np.mean([first_loss_db(cut, rate, delay_ms=delay_ms, tuning=tuning) > 6 for cut in cuts])
        for tuning in (CLASSIC, TRUSTING)
    )
    assert doubting < min(0.1, trusting / 2)


@pytest.mark.parametrize("zeros", [0, 400])
@pytest.mark.parametrize(("rate", "delay_ms"), [(8000, 32), (16000, 8), (44100, 32)])
def test_hiss_is_not_doubted(rate, delay_ms, zeros):
    for noise in (white(1, rate), pink_noise(rate, rate, 0)):
        audio = np.pad(noise, (zeros, 0))
        trusting = first_loss_db(audio, rate, delay_ms=delay_ms, tuning=TRUSTING)
        assert first_loss_db(audio, rate, delay_ms=delay_ms) > trusting - 1


def test_a_doubt_leaves_no_trace_in_the_tracker():
    speech = clean_speech()
    audio = speech[np.argmax(np.abs(speech)) :]
    doubting, trusting = (
        unhiss.analyze(audio, 16000, preset="classic", tuning=tuning).noise_psd
        for tuning in (CLASSIC, TRUSTING)
    )
    assert np.all(doubting[3] < 0.5 * trusting[3])
    np.testing.assert_array_equal(doubting[11:], trusting[11:])
