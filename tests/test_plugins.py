import numpy as np
import pytest

import unhiss
from tests.signals import level_db, noisy_speech
from unhiss import InputError, gain
from unhiss.framing import istft, stft


def each_frame(step):
    return lambda framing: step


def paper(**options):
    return unhiss.enhance(noisy_speech(), 16000, preset="paper", **options)


def test_a_tracker():
    np.testing.assert_array_equal(
        paper(noise_tracker=each_frame(lambda f: 1e-4)), paper(noise_psd=1e-4)
    )


def test_a_speech_psd_estimator_with_state():
    class MovingAverage:
        def __init__(self, framing):
            self.last = []

        def __call__(self, frame):
            self.last = [*self.last[-4:], frame.power]
            psd = np.mean(self.last, axis=0) - frame.noise_psd
            return np.maximum(psd, 1e-3 * frame.noise_psd), len(self.last)

    np.testing.assert_allclose(
        paper(speech_psd=MovingAverage), paper(speech_psd="moving-average"), atol=1e-3
    )


def test_a_prior():
    seen = unhiss.analyze(
        noisy_speech(), 16000, preset="paper", reduction_db=99, prior=each_frame(lambda f: (-4, 7))
    )
    snrs = seen.power[90] / seen.noise_psd[90], seen.speech_psd[90] / seen.noise_psd[90]
    np.testing.assert_allclose(
        seen.gain[90], gain.expected_gain(*snrs, seen.q[90], -4, 7), rtol=0.02
    )


def test_a_gain_rule():
    own = paper(estimator=each_frame(lambda f: gain.lsa(f.prior_snr, f.posterior_snr)))
    np.testing.assert_allclose(own, paper(estimator="lsa", uncertainty="none"), atol=5e-4)


def test_a_plug_ins_exception_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        paper(estimator=each_frame(lambda f: 1 / 0))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (each_frame(lambda f: np.ones(3)), "257 bins"),
        (each_frame(lambda f: np.nan), "NaN"),
        (each_frame(lambda f: None), "must return the gain"),
        (lambda snr, posterior: snr, "takes the framing"),
    ],
)
def test_a_broken_contract_is_named(estimator, message):
    with pytest.raises(InputError, match=message):
        paper(estimator=estimator)


def _stream_whose_plugin_calls(action):
    def estimator(framing):
        return lambda frame: action(stream) or 1.0

    stream = unhiss.Stream(16000, preset="paper", estimator=estimator)
    return stream


def test_a_plugin_may_read_its_own_stream():
    seen = []
    stream = _stream_whose_plugin_calls(lambda own: seen.append(own.speech_probability))
    stream.process(np.random.default_rng(0).standard_normal(1024))
    assert len(seen) == 4
    assert all(0 <= probability <= 1 for probability in seen)


@pytest.mark.parametrize("method", ["flush", "reset", "drain"])
def test_a_plugin_cannot_drive_its_own_stream(method):
    stream = _stream_whose_plugin_calls(lambda own: getattr(own, method)())
    with pytest.raises(unhiss.InputError, match="cannot feed, flush or reset"):
        stream.process(np.ones(1024))


def _through(post_filter, audio, **options):
    return unhiss.enhance(audio, 16000, post_filter=lambda _: post_filter, **options)


@pytest.mark.parametrize("preset", ["learned", "classic"])
@pytest.mark.parametrize("link_channels", [False, True])
def test_a_post_filter_that_returns_the_output_changes_nothing(preset, link_channels):
    audio = np.c_[noisy_speech()[:16000], noisy_speech()[16000:32000]]
    options = {"preset": preset, "link_channels": link_channels}
    result = _through(lambda frame: frame.output, audio, **options)
    np.testing.assert_allclose(result, unhiss.enhance(audio, 16000, **options), atol=1e-6)


def test_a_post_filter_reads_and_writes_the_complex_spectrum():
    audio = noisy_speech()[:16000]
    turn = np.r_[1, np.full(255, np.exp(1j)), 1]
    result = _through(lambda frame: frame.spectrum * turn, audio, preset="paper", reduction_db=100)
    np.testing.assert_allclose(result, istft(stft(audio, 16000) * turn, 16000, 16000), atol=1e-5)


@pytest.mark.parametrize("factor", [0, -0.01, 1j, -1, 1e9])
def test_reduction_db_limits_a_post_filter(factor):
    audio = noisy_speech()[:16000]

    def result(reduction_db):
        return _through(
            lambda frame: factor * frame.spectrum, audio, preset="paper", reduction_db=reduction_db
        )

    np.testing.assert_array_equal(result(0), audio)
    assert abs(level_db(result(5)) - level_db(audio)) < 5.01


@pytest.mark.parametrize("result", [np.nan, np.ones(3), "loud"])
def test_a_post_filter_that_returns_no_spectrum_is_named(result):
    with pytest.raises(unhiss.InputError, match="post_filter plug-in must return the complex"):
        _through(lambda frame: result, noisy_speech()[:1000], preset="paper")
