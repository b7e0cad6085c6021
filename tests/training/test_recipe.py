import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

import unhiss
from tests.signals import clean_speech, level_db, noisy_speech, white
from unhiss.framing import framing_for
from unhiss.prior import LearnedPrior, StudioPrior, load
from unhiss.prior.learned.shape import ALL_BANDS
from unhiss.prior.studio.features import Levels

torch = pytest.importorskip("torch")

from training.batches import UPPER_BINS, chunks, collate, full_band  # noqa: E402
from training.estimator import estimate  # noqa: E402
from training.loss import resynthesise  # noqa: E402
from training.network import Network  # noqa: E402
from training.scenes import Scene  # noqa: E402
from training.studio import Studio  # noqa: E402
from training.train import FRAMINGS, STUDIO_FRAMINGS  # noqa: E402

# The floor gate and the removal of an offset are not trained, so the twins are compared without.
UNGUARDED = {**load("learned").arrays, "guarded": False}


def in_torch(audio, framing, low_framing):
    scene = Scene(audio.astype(np.float32), np.zeros(len(audio), np.float32), np.ones(1))
    batch = collate([next(chunks(scene, framing))], [True])
    network = Network()
    network.load_state_dict({name: torch.tensor(UNGUARDED[name]) for name in network.state_dict()})
    with torch.no_grad():
        return estimate(network, batch, low_framing, {}, framing.phases)[0]


@pytest.mark.parametrize("framing", dict.fromkeys(FRAMINGS))
def test_the_run_time_network_equals_the_training_one(framing):
    audio = noisy_speech()[:40000]
    spectrum = torch.view_as_complex(in_torch(audio, framing, framing).spectrum)
    expected = resynthesise(spectrum, framing)[0].numpy()
    options = {"reduction_db": 100, "delay_ms": 32 / framing.phases}
    output = unhiss.enhance(audio, framing.rate, prior=LearnedPrior(UNGUARDED), **options)
    assert level_db(output[: len(expected)] - expected) < level_db(expected) - 60


@pytest.mark.parametrize("rate", [44100, 48000])
def test_so_do_the_upper_bands_and_the_speech_probability(rate):
    audio = resample_poly(noisy_speech()[:40000], 2, 1)
    audio = np.r_[audio, audio] + white(10, level=0.002)
    low = framing_for(rate // 3)
    expected = in_torch(audio, full_band(low), low)
    seen = unhiss.analyze(audio, rate, prior=LearnedPrior(UNGUARDED), reduction_db=100)
    gain, presence = expected.upper_gain[:, 0], torch.sigmoid(expected.presence[:, 0])
    assert gain.max() > 0.5 > 0.01 > gain.min()
    np.testing.assert_allclose(seen.gain[: len(gain), UPPER_BINS], gain, atol=5e-3)
    np.testing.assert_allclose(seen.speech_probability[: len(gain)], presence, atol=2e-3)


@pytest.mark.parametrize("dereverb", [False, True])
@pytest.mark.parametrize("low", dict.fromkeys(STUDIO_FRAMINGS))
def test_studio_on_the_kernels_equals_studio_in_torch(low, dereverb, monkeypatch):
    framing = full_band(low)
    audio = resample_poly(noisy_speech()[:40000], 3, 1)[: 128 * framing.hop].astype(np.float32)
    audio += white(10, level=0.002)[: len(audio)]
    # Training takes the levels from its own frames, and has no offset to remove.
    whole = Levels(np.full(ALL_BANDS, 1e-5), 1e-2)
    monkeypatch.setattr(
        "training.batches.levels",
        lambda _: whole._replace(floor=whole.floor / 3, loud=whole.loud / 3),
    )
    monkeypatch.setattr("unhiss.foresight.overview.levels", lambda _: whole)
    monkeypatch.setattr(StudioPrior, "removes_offset", lambda *_: False)
    scene = Scene(audio, 0 * audio, np.ones(1), dereverb=dereverb)
    batch, network = collate([next(chunks(scene, framing))], [True]), Studio()
    arrays = load("studio").arrays
    network.load_state_dict({name: torch.tensor(arrays[name]) for name in network.state_dict()})
    with torch.no_grad():
        expected = estimate(network, batch, low, {}, 1)[0]
    outputs = []

    def record(_):
        return lambda frame: outputs.append(frame.output) or frame.output

    options = {"dereverb": dereverb, "reduction_db": 100, "post_filter": record, "keep": "voice"}
    seen = unhiss.analyze(audio, framing.rate, **options)
    # The engine goes on for two frames more, which the frames before them hear of.
    spectrum = torch.view_as_complex(expected.spectrum)[:80, 0].numpy() * np.sqrt(3)
    error = np.array(outputs)[:80, :257] - spectrum
    assert level_db(np.abs(error)) < level_db(np.abs(spectrum)) - 45
    np.testing.assert_allclose(seen.gain[:80, UPPER_BINS], expected.upper_gain[:80, 0], atol=0.03)
    presence = torch.sigmoid(expected.presence[:80, 0])
    np.testing.assert_allclose(seen.speech_probability[:80], presence, atol=0.03)


@pytest.mark.parametrize("flags", [[], ["--studio"]], ids=["learned", "studio"])
def test_a_run_resumes_and_its_result_loads(tmp_path, flags):
    speech = np.r_[np.zeros(8000), clean_speech()]
    speech += white(8, level=1e-5)[: len(speech)]
    room = np.r_[1, white(0.1)]
    for name, audio in {"speech": speech, "noise": white(2), "rooms": room}.items():
        (tmp_path / name).mkdir()
        soundfile.write(tmp_path / name / "a.wav", audio, 16000, "FLOAT")
    command = [sys.executable, "-m", "training.train", "-o", tmp_path / "run", "--batch=2", *flags]
    command += [f"--{name}={tmp_path / name}" for name in ("speech", "noise", "rooms")]
    subprocess.run([*command, "--steps=2", "--start-from=learned"], check=True)
    log = subprocess.run([*command, "--steps=8"], check=True, capture_output=True, text=True).stdout
    assert "from step 2" in log
    assert np.isfinite(json.loads(log.splitlines()[-1])["train"])
    own = unhiss.enhance(speech, 16000, prior=tmp_path / "run" / "prior.npz")
    assert 0 < np.std(own - unhiss.enhance(speech, 16000, preset="learned")) < 0.3 * np.std(speech)
