from dataclasses import asdict

import numpy as np
import pytest
from scipy.signal import resample_poly

import unhiss
from benchmarks.estimates.mixtures import active_level_db
from tests.signals import level_db, noisy_speech, white
from unhiss.arrays import Aligned
from unhiss.measuring import Meter, meter, pauses
from unhiss.measuring.listener import hears_alike
from unhiss.options import resolve

RATE = 16000


@pytest.fixture(scope="module")
def voice():
    """The sample's voice, cleaned, with 2 s of silence on each side."""
    return np.pad(
        unhiss.enhance(noisy_speech(), RATE, preset="learned", reduction_db=100), 2 * RATE
    )


def hiss(like, level_db, rate=RATE):
    return white(len(like) / rate + 1, rate, 10 ** (level_db / 20))[: len(like)]


def assert_alike(first, second, tolerance=1e-3):
    for name, value in asdict(first).items():
        assert getattr(second, name) == pytest.approx(value, abs=tolerance), name


@pytest.mark.parametrize("rate", [8000, 48000])
@pytest.mark.parametrize("snr_db", [0, 20, 50])
def test_levels_in_steady_noise(voice, rate, snr_db):
    speech = resample_poly(voice, rate, RATE)
    speech_db = active_level_db(speech, rate)
    figures = unhiss.measure(speech + hiss(speech, speech_db - snr_db, rate), rate)
    assert figures.speech_db == pytest.approx(speech_db, abs=1)
    assert figures.noise_db == pytest.approx(speech_db - snr_db, abs=1)
    assert figures.snr_db == pytest.approx(figures.speech_db - figures.noise_db)
    share = 10 ** ((level_db(speech) - speech_db) / 10)
    assert figures.speech_share == pytest.approx(share, abs=0.1)
    assert (figures.hum_hz, figures.clipped_share, figures.notes) == (0, 0, ())


def test_type_level_offset_and_copied_channels_change_nothing(voice):
    audio = voice + hiss(voice, -50)
    plain = unhiss.measure(audio, RATE)
    for other, shift_db in [
        (np.round(audio * 32768).astype(np.int16), 0),
        (audio * 1e-3, -60),
        (audio + 0.1, 0),
        (np.c_[audio, audio], 0),
        (np.c_[audio, 0 * audio], -3),
    ]:
        figures = unhiss.measure(other, RATE)
        assert figures.noise_db == pytest.approx(plain.noise_db + shift_db, abs=0.2)
        assert figures.snr_db == pytest.approx(plain.snr_db, abs=0.2)


def test_blocks_and_a_shared_stream_give_the_same_figures(voice, monkeypatch):
    monkeypatch.setattr(meter, "PASSAGE_FRAMES", 200)
    audio = np.c_[voice + hiss(voice, -50), hiss(voice, -60)[::-1]]
    whole = unhiss.compare(audio, unhiss.enhance(audio, RATE, preset="learned"), RATE)
    stream = unhiss.Stream(RATE, 2, preset="learned")
    shared, aligned = Meter(RATE, 2, has_output=True, stream=stream), Aligned(stream)
    for block in np.split(audio, [1, 1, 300, 9000, 100_000]):
        shared.add(block)
        shared.add_output(aligned.process(block))
    shared.add_output(aligned.flush())
    assert_alike(whole.before, shared.change().before)
    assert_alike(whole.after, shared.change().after)
    assert_alike(whole.before, unhiss.measure(audio, RATE))
    assert shared.change().pauses_lowered_db == pytest.approx(whole.pauses_lowered_db, abs=1e-3)
    assert hears_alike(resolve(reduction_db=3, preset="learned"))
    for options in [{"preset": "classic"}, {"noise": audio}, {"delay_ms": 8}]:
        assert not hears_alike(resolve(**{"preset": "learned"} | options))


def test_a_noise_that_changes_is_averaged_over_the_whole_recording(voice):
    speech = np.tile(voice, 4)
    noise = hiss(speech, -65) * np.where(np.arange(len(speech)) < len(speech) * 0.7, 1, 10)
    assert unhiss.measure(speech + noise, RATE).noise_db == pytest.approx(level_db(noise), abs=1.5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("audio", "reason"),
    [
        (np.zeros(0), "is empty"),
        (np.zeros((RATE, 2), np.int16), "is digital silence"),
        (np.ones(1), "too short"),
        (white(0.2), "too short"),
        (white(0.6), "no speech"),
        (white(3), "no speech"),
        (np.full(RATE, 0.5), "is digital silence"),
    ],
)
def test_a_missing_figure_has_its_reason(audio, reason):
    figures = unhiss.measure(audio, RATE)
    assert figures.snr_db is None
    assert reason in figures.notes[0]
    assert str(unhiss.compare(audio, audio, RATE))
    assert str(unhiss.compare(audio, 0 * audio, RATE))


def test_padding_with_digital_silence_does_not_lower_the_noise(voice):
    figures = unhiss.measure(np.pad(voice + hiss(voice, -50), (0, 10 * RATE)), RATE)
    assert figures.noise_db == pytest.approx(-50, abs=0.5)
    assert "digital silence" in figures.notes[0]


@pytest.mark.parametrize(("hertz", "mains"), [(50, 50), (60.05, 60), (100, 50), (180, 60), (87, 0)])
def test_hum_35_db_under_a_voice(voice, hertz, mains):
    amplitude = np.sqrt(2) * 10 ** ((active_level_db(voice, RATE) - 35) / 20)
    hum = amplitude * np.sin(2 * np.pi * hertz * np.arange(len(voice)) / RATE)
    noise = hum + hiss(voice, -65)
    change = unhiss.compare(voice + noise, voice + noise / 100, RATE)
    assert (change.before.hum_hz, change.after.hum_hz) == (mains, 0)


@pytest.mark.parametrize("own_rate", [8000, 16000, 48000])
def test_bandwidth_finds_an_upsampled_recording(own_rate):
    audio = resample_poly(white(2, own_rate), 48000, own_rate, window=("kaiser", 9))
    figures = unhiss.measure(np.round(audio * 32768).astype(np.int16), 48000)
    assert figures.bandwidth_hz == pytest.approx(own_rate / 2, rel=0.12)


@pytest.mark.parametrize("gain", [1, 0.25])
def test_clipping_is_found_even_if_it_was_turned_down(voice, gain):
    loud = 4 * voice / np.abs(voice).max()
    figures = unhiss.measure(gain * loud.clip(-1, 1), RATE)
    assert figures.clipped_share == pytest.approx(np.mean(np.abs(loud) >= 1), rel=0.02)
    assert figures.peak_db == pytest.approx(20 * np.log10(gain))


@pytest.mark.parametrize(
    ("preset", "reduction_db"), [("learned", 45), ("learned", 12), ("classic", 25), ("paper", 15)]
)
@pytest.mark.parametrize("is_hum", [False, True])
def test_lowered_by_agrees_with_the_output_in_known_pauses(voice, preset, reduction_db, is_hum):
    hum = 0.003 * np.sin(2 * np.pi * 50 * np.arange(len(voice)) / RATE)
    before = voice + (hum if is_hum else hiss(voice, -45))
    after = unhiss.enhance(before, RATE, preset=preset, reduction_db=reduction_db)
    known = np.r_[: int(1.9 * RATE), -int(1.8 * RATE) : -RATE // 10]
    change = unhiss.compare(before, after, RATE)
    direct = level_db(before[known]) - level_db(after[known])
    assert change.pauses_lowered_db == pytest.approx(direct, abs=1)
    assert change.speech_lowered_db == pytest.approx(level_db(voice) - level_db(after), abs=0.3)
    assert change.warning is None


def test_a_knock_that_is_left_in_a_pause_counts_against_the_cleaner(voice):
    noise, knock = hiss(voice, -50), np.zeros(len(voice))
    times = np.arange(RATE // 5) / RATE
    knock[RATE : RATE + len(times)] = 0.03 * np.sin(2 * np.pi * 220 * times) * np.exp(-times / 0.03)
    before, after = voice + noise + knock, voice + noise / 100 + knock
    known = np.r_[: int(1.9 * RATE), -int(1.8 * RATE) : 0]
    direct = level_db(before[known]) - level_db(after[known])
    assert direct < 12
    assert unhiss.compare(before, after, RATE).pauses_lowered_db == pytest.approx(direct, abs=1)


@pytest.mark.parametrize("repeats", [1, 6])
@pytest.mark.parametrize("noise_db", [-35, -50])
def test_no_speech_is_counted_as_pause(voice, noise_db, repeats):
    speech = np.tile(voice, repeats)
    noise = hiss(speech, noise_db)
    change = unhiss.compare(speech + noise, speech + noise / 100, RATE)
    assert change.pauses_lowered_db == pytest.approx(40, abs=1)


def test_the_pause_network_is_the_one_that_is_trained():
    torch = pytest.importorskip("torch")
    from benchmarks.estimates.fit_pauses import Network

    torch.manual_seed(0)
    network, cues = Network(4), np.c_[white(0.03).reshape(-1, 3), np.ones(160)].astype(np.float32)
    for frames in (cues, cues[:20]):
        expected = network(torch.tensor(frames.T)[None])[0].sigmoid().detach().numpy()
        assert pauses.probability(frames, network.arrays()) == pytest.approx(expected, abs=1e-5)


def test_a_plain_gain_lowers_everything_alike(voice):
    before = voice + hiss(voice, -52)
    same, lower = (unhiss.compare(before, gain * before, RATE) for gain in (1, 10 ** (-27 / 20)))
    assert str(same) == "noise −52 → −52 dB, speech 0.0 dB"
    assert str(lower) == "noise −52 → −79 dB, speech −27.0 dB"
    assert "lost 27 dB" in lower.warning


def test_bad_input_is_named():
    with pytest.raises(unhiss.InputError, match="NaN at frame 70000"):
        unhiss.measure(np.r_[np.zeros(70000), np.nan], RATE)
    with pytest.raises(unhiss.InputError, match="sample rate"):
        unhiss.measure(np.zeros(10), 100)
    with pytest.raises(unhiss.InputError, match="one shape"):
        unhiss.compare(np.zeros(10), np.zeros(11), RATE)
    with pytest.raises(unhiss.InputError, match=r"µ-law.*decoded"):
        unhiss.Stream(8000).process(b"\xff" * 160)
