import numpy as np
import pytest

import unhiss
from tests.signals import level_db, noisy_speech
from unhiss.framing import istft, stft


@pytest.mark.parametrize("rate", [16000, 44100])
def test_the_arrays_are_those_behind_the_output(rate):
    audio = noisy_speech(rate)
    seen, spectrum = unhiss.analyze(audio, rate, preset="classic"), stft(audio, rate)
    np.testing.assert_array_equal(seen.enhanced, unhiss.enhance(audio, rate, preset="classic"))
    np.testing.assert_allclose(np.sqrt(seen.power), np.abs(spectrum), atol=1e-5)
    np.testing.assert_allclose(
        istft(seen.gain * spectrum, rate, len(audio)), seen.enhanced, atol=1e-6
    )
    assert seen.times[1] == pytest.approx(0.016, abs=1e-4)
    assert seen.frequencies[-1] == rate / 2


def test_the_learned_gain_explains_all_but_what_the_complex_filter_adds():
    audio = noisy_speech()
    seen = unhiss.analyze(audio, 16000)
    np.testing.assert_array_equal(seen.enhanced, unhiss.enhance(audio, 16000))
    rest = seen.enhanced - istft(seen.gain * stft(audio, 16000), 16000, len(audio))
    assert level_db(rest) < level_db(seen.enhanced) - 8
    above = seen.frequencies > 3000
    assert level_db(abs(stft(rest, 16000)[:, above])) < level_db(seen.enhanced) - 60


@pytest.mark.parametrize("rate", [12000, 16000])
def test_the_learned_gain_removes_noise_without_the_complex_filter(rate):
    seen = unhiss.analyze(noisy_speech(rate)[: rate * 6 // 10], rate)  # before the first word
    assert seen.gain[10:35, 5:80].mean() < 0.05
    assert np.median((seen.speech_psd / seen.noise_psd)[10:35, 5:80]) < 0.1


@pytest.mark.parametrize("link_channels", [False, True])
@pytest.mark.parametrize("frames", [0, 9000])
def test_channels_are_the_last_axis(link_channels, frames):
    seen = unhiss.analyze(np.zeros((frames, 3), np.int16), 8000, link_channels=link_channels)
    count = len(seen.times)
    for array in (seen.noise_psd, seen.speech_psd, seen.gain, seen.posterior_variance):
        assert array.shape == (count, 129, 3)
        assert np.isfinite(array).all()
    assert seen.q.shape == seen.speech_probability.shape == (count, 3)
    assert not seen.speech_probability.any()


def test_a_stream_reports_the_same_speech_probability():
    audio, stream = noisy_speech()[: 256 * 100], unhiss.Stream(16000)
    stream.process(audio)
    expected = unhiss.analyze(audio, 16000, preset="learned").speech_probability[99]
    assert stream.speech_probability == pytest.approx(expected)
