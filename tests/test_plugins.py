import numpy as np
import pytest

import unhiss
from tests.signals import noisy_speech
from unhiss import InputError, gain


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
