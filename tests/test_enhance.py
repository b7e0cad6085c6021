import numpy as np
import pytest
import soundfile
from scipy.signal import butter, lfilter, sosfilt

import unhiss
from tests.signals import clean_speech, level_db, noisy_speech, white
from unhiss import InputError, enhance
from unhiss.prior import load
from unhiss.tuning import CLASSIC

every_preset = pytest.mark.parametrize("preset", ["studio", "learned", "classic", "paper"])


@every_preset
@pytest.mark.parametrize("rate", [8000, 16000, 44100, 192000])
def test_noise_goes_and_speech_stays(preset, rate):
    speech = np.r_[np.zeros(rate), clean_speech(rate)]
    noise = white(len(speech) / rate + 1, rate, level=speech.std() / 3)[: len(speech)]
    output = enhance(speech + noise, rate, preset=preset)
    assert level_db(output[rate // 2 : rate]) < level_db(noise) - 10
    assert level_db(output - speech) < level_db(noise) - 4


def test_loud_rumble_is_not_taken_for_a_quiet_room():
    speech = np.r_[np.zeros(8000), clean_speech()]
    rumble = lfilter(*butter(2, 30, fs=16000), white(len(speech) / 16000 + 1)[: len(speech)])
    rumble *= speech.std() / rumble.std()
    assert level_db(enhance(speech + rumble, 16000) - speech) < level_db(rumble) - 12


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.float32, np.float64])
@pytest.mark.parametrize("estimator", ["wiener", "stsa"])
def test_no_reduction_returns_the_input_exactly(dtype, estimator):
    scale = np.iinfo(dtype).max if np.dtype(dtype).kind == "i" else 1
    audio = (np.random.default_rng(0).uniform(-1, 1, (9000, 2)) * scale).astype(dtype)
    output = enhance(audio, 16000, reduction_db=0, estimator=estimator)
    assert output.dtype == dtype
    np.testing.assert_array_equal(output, audio)


@pytest.mark.parametrize("shape", [(0,), (1,), (100,), (511,), (512,), (0, 2), (1, 2), (700, 3)])
def test_short_audio_keeps_its_shape_and_place(shape):
    audio = np.random.default_rng(0).standard_normal(shape)
    assert enhance(audio, 16000).shape == shape
    np.testing.assert_array_equal(enhance(audio, 16000, reduction_db=0), audio)


@pytest.mark.parametrize("dtype", [np.int16, np.int32])
def test_integers_saturate(dtype):
    limits = np.iinfo(dtype)
    audio = np.tile(np.array([limits.max, limits.min], dtype).repeat(40), 20)
    output = enhance(audio, 16000, preset="paper", estimator=lambda _: lambda _: 2.0)
    np.testing.assert_array_equal(output, audio)


@every_preset
@pytest.mark.parametrize("factor", [1e-3, 1e-6, 30000])
def test_the_level_does_not_matter(preset, factor):
    audio = noisy_speech()
    expected = enhance(audio, 16000, preset=preset)
    error = enhance(audio * factor, 16000, preset=preset) / factor - expected
    assert level_db(error) < level_db(expected) - 70


@every_preset
def test_channels_are_independent_and_any_memory_layout_works(preset):
    audio = np.stack([noisy_speech()[:20000], white(1.25)]).T
    expected = [enhance(channel, 16000, preset=preset) for channel in audio.T]
    np.testing.assert_array_equal(enhance(audio, 16000, preset=preset).T, expected)


def test_linked_channels_share_one_gain():
    audio = np.stack([noisy_speech(), 0.1 * white(20)[: len(noisy_speech())]], axis=1)
    three = enhance(np.c_[audio, audio.sum(axis=1)], 16000, link_channels=True, reduction_db=100)
    # Not exact, because the limit holds each channel's own bins after the complex filter.
    np.testing.assert_allclose(three[:, 0] + three[:, 1], three[:, 2], atol=1e-5)
    assert level_db(three[:, 1]) > level_db(enhance(audio[:, 1], 16000)) + 3


def test_linked_copies_come_out_as_one_channel_does():
    audio = noisy_speech()
    both = enhance(np.c_[audio, -0.5 * audio], 16000, link_channels=True)
    np.testing.assert_allclose(both, np.outer(enhance(audio, 16000), [1, -0.5]), atol=1e-5)


@every_preset
@pytest.mark.parametrize(
    "before",
    [
        np.zeros(32000),
        np.r_[white(2, level=1e-4), np.zeros(9000)],
        white(2, level=0.002),
        white(2, level=1e-5),
    ],
    ids=["silence", "gap", "step", "dither"],
)
def test_noise_is_suppressed_within_three_seconds_of_its_start(preset, before):
    noise = white(3.5, seed=1)
    output = enhance(np.r_[before, noise], 16000, preset=preset)
    assert level_db(output[-8000:]) < level_db(noise) - 10


@every_preset
def test_digital_silence_stays_silent(preset):
    output = enhance(np.r_[np.zeros(5000), noisy_speech(), np.zeros(5000)], 16000, preset=preset)
    assert np.isfinite(output).all()
    assert not output[:4400].any()
    assert not output[-4400:].any()


@every_preset
def test_speech_from_the_first_sample_is_kept(preset):
    audio = noisy_speech()
    start = int(np.argmax(np.abs(audio) > 0.5 * np.abs(audio).max()))
    late, early = (
        enhance(audio, 16000, preset=preset)[start:],
        enhance(audio[start:], 16000, preset=preset),
    )
    assert level_db(early[:32000]) > level_db(late[:32000]) - 3


@every_preset
def test_a_sibilant_above_8_khz_stays(preset):
    hiss = white(2, 48000, level=0.001)
    burst = sosfilt(
        butter(4, [4500, 14000], "bandpass", fs=48000, output="sos"), white(0.15, 48000, 0.1, 1)
    )
    audio = sosfilt(butter(16, 6500, fs=48000, output="sos"), clean_speech(48000)[:96000]) + hiss
    audio[60000:67200] += burst * np.hanning(7200) * audio.std() / burst.std()
    high = butter(8, 9000, "highpass", fs=48000, output="sos")
    before, after = sosfilt(high, [audio, enhance(audio, 48000, preset=preset)])
    assert level_db(after[61000:66000]) > level_db(before[61000:66000]) - 3
    least_db = 8 if preset == "paper" else 10  # it stops at 15 dB, and leaves musical noise
    assert level_db(after[30000:58000]) < level_db(before[30000:58000]) - least_db


@pytest.mark.parametrize("tracker", ["spp", "ms", "ms-mse", "ms-mmse"])
@every_preset
def test_extreme_signals_stay_finite(preset, tracker):
    jumps = np.r_[white(0.5, level=1e-11), white(0.5, level=1e11), white(2, level=1e-11)]
    audio = np.r_[jumps, np.ones(8000), np.tile([1e12, -1e12], 4000), white(1, level=1e-40)]
    output = enhance(audio, 16000, preset=preset, noise_tracker=tracker)
    assert np.abs(output).max() < 1e13
    resumed = enhance(np.r_[audio, white(4)], 16000, preset=preset, noise_tracker=tracker)
    assert np.isfinite(resumed).all()


@every_preset
@pytest.mark.parametrize(
    "option",
    [
        {"reduction_db": 6},
        {"noise_tracker": "ms"},
        {"noise_tracker": "ms-mmse"},
        {"noise": white(1)},
        {"noise_psd": 1e-4},
        {"speech_psd": "moving-average"},
        {"estimator": "stsa"},
        {"uncertainty": "linear"},
        {"uncertainty": "none"},
        {"uncertainty": "laplace"},
        {"prior": "uniform"},
        {"prior": "frequency-independent"},
        {"delay_ms": 8},
        {"post_filter": lambda _: lambda frame: 0.8 * frame.output},
    ],
    ids=lambda option: next(iter(option)),
)
def test_every_option_changes_the_output(preset, option):
    audio = noisy_speech()[:32000]
    if preset == "studio" and "delay_ms" in option:
        option = {"dereverb": True}  # it takes no delay, and the others take none of this
    default, changed = (enhance(audio, 16000, preset=preset, **o) for o in ({}, option))
    assert level_db(default) - 50 < level_db(changed - default) < level_db(default)


def test_a_tuning_replaces_the_presets_own():
    audio = noisy_speech()[:16000]
    retuned = enhance(audio, 16000, preset="paper", reduction_db=25, tuning=CLASSIC)
    np.testing.assert_array_equal(retuned, enhance(audio, 16000, preset="classic"))


def test_a_prior_that_is_no_network_implies_classic():
    audio, fitted = noisy_speech()[:16000], load("frequency-dependent")
    expected = enhance(audio, 16000, preset="classic")
    np.testing.assert_array_equal(enhance(audio, 16000, prior=fitted), expected)


def test_a_noise_recording_gives_the_same_psd_as_an_array_or_a_file_at_a_higher_rate(tmp_path):
    soundfile.write(tmp_path / "noise.wav", white(4, 48000, 0.02 * np.sqrt(3)), 48000)
    integers = (np.r_[white(4), np.zeros(64000)] * 32768).astype(np.int16)
    for noise in (tmp_path / "noise.wav", integers):
        psd = unhiss.analyze(white(0.1), 16000, preset="paper", noise=noise).noise_psd
        assert psd.mean() == pytest.approx(0.02**2, rel=0.03)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rate": 4000}, "from 8000 to 192000 Hz, not 4000; resample"),
        ({"rate": 16000.5}, "whole numbers"),
        ({"rate": "16000"}, "sample rate"),
        ({"audio": np.zeros((2, 16000))}, "transposed"),
        ({"audio": np.zeros((1, 40))}, "transposed"),
        ({"audio": np.zeros((9, 2, 2))}, "shape"),
        ({"audio": np.array([0, np.nan])}, "NaN"),
        ({"audio": np.zeros(9, complex)}, "complex"),
        ({"audio": "speech.wav"}, "enhance_file"),
        ({"reduction": 3}, "did you mean 'reduction_db'"),
        ({"preset": "clasic"}, "did you mean 'classic'"),
        ({"reduction_db": -3}, "reduction_db must be from 0"),
        ({"reduction_db": np.nan}, "reduction_db must be from 0"),
        ({"delay_ms": 1}, "delay_ms"),
        ({"post_filter": "deep"}, "class or factory"),
        ({"tuning": {"q": 3}}, "Tuning"),
        ({"prior": "missing.npz"}, "missing.npz"),
        ({"noise": np.zeros(16000)}, "silent"),
        ({"noise": white(1), "noise_tracker": "ms"}, "only one"),
        ({"noise_psd": np.ones(100)}, "257 bins"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        enhance(**{"audio": np.zeros(100), "rate": 16000, **arguments})
