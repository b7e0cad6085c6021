import io
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import soundfile

import unhiss
from tests.signals import noisy_speech, white
from unhiss import InputError, prior
from unhiss.prior import file


def test_white_noise_has_the_moments_of_a_log_exponential_at_any_level_and_rate(tmp_path):
    soundfile.write(tmp_path / "a.wav", white(10, 16000, 0.1) + 0.3, 16000)
    soundfile.write(tmp_path / "b.flac", white(10, 44100, 0.003), 44100)
    fitted = prior.fit_prior(sorted(tmp_path.iterdir()))
    assert fitted.frequencies[-1] > 22000
    assert np.median(fitted.mean_db) == pytest.approx(-2.51, abs=0.15)
    assert np.median(fitted.spread_db) == pytest.approx(5.57, abs=0.15)
    assert fitted.mean_db[0] < -15, "a DC offset is not speech"


def test_the_command_writes_a_prior_that_the_engine_takes(tmp_path):
    soundfile.write(tmp_path / "speech.wav", noisy_speech(), 16000)
    command = [sys.executable, "-m", "unhiss", "fit-prior", tmp_path, "-o", tmp_path / "my.prior"]
    subprocess.run(command, check=True)
    own, shipped = (
        unhiss.enhance(noisy_speech(), 16000, preset="paper", prior=p)
        for p in (tmp_path / "my.prior", None)
    )
    assert 0 < np.std(own - shipped) < 0.3 * np.std(shipped)
    again = subprocess.run(command, capture_output=True, text=True)
    assert again.returncode == 1
    assert "--overwrite" in again.stderr


def test_silence_cannot_be_fitted(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(16000), 16000)
    with pytest.raises(InputError, match="too little speech"):
        prior.fit_prior([tmp_path / "a.wav"])


def test_format_1_opens(tmp_path):
    arrays = {"frequencies": [0.0, 8000.0], "mean_db": [-3.0, -20.0], "spread_db": [13.0, 8.0]}
    np.savez(tmp_path / "old.npz", format="unhiss-prior", version=1, kind="fitted", **arrays)
    loaded = prior.load(tmp_path / "old.npz")
    assert {name: list(getattr(loaded, name)) for name in arrays} == arrays


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "upgrade unhiss"),
        ({"format": "other"}, "some other archive"),
        ({"mean_db": np.array([None])}, "pickle"),
        ({"mean_db": [np.nan]}, "NaN"),
        ({"mean_db": [1.0, 2.0]}, "one mean and one spread"),
        ({"kind": "network"}, "damaged"),
        ({"version": 0}, "no format 0"),
        ({"version": 1.5}, "no format 1.5"),
        ({"version": [1, 1]}, "no format"),
        ({"kind": "other"}, "'other', is unknown"),
        ({"mean_db": 0.0}, "one mean and one spread"),
        ({"mean_db": [1j]}, "real numbers"),
        ({"mean_db": [1e300]}, "absurd"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, change, message):
    good = {"format": "unhiss-prior", "version": 1, "kind": "fitted"}
    good |= {"frequencies": [0.0], "mean_db": [0.0], "spread_db": [9.0]}
    np.savez(tmp_path / "bad.npz", **good | change)
    with pytest.raises(InputError, match=message):
        unhiss.Stream(16000, prior=tmp_path / "bad.npz")


@pytest.mark.parametrize("name", ["head.weight", "late.weight_hh_l0", "position", "output.bias"])
def test_a_network_whose_layers_do_not_fit_is_refused(tmp_path, name):
    kind, _, arrays = file.read(file.DATA / "learned.npz")
    file.write(tmp_path / "bad.npz", kind, {**arrays, name: arrays[name][..., :-8]})
    with pytest.raises(InputError, match="damaged"):
        prior.load(tmp_path / "bad.npz")


@pytest.mark.parametrize("name", ["head.bias", "late.bias_hh_l0", "position", "embed.weight"])
def test_a_number_in_place_of_a_layer_is_refused(tmp_path, name):
    kind, _, arrays = file.read(file.DATA / "learned.npz")
    file.write(tmp_path / "bad.npz", kind, {**arrays, name: 0.5})
    with pytest.raises(InputError, match="damaged"):
        prior.load(tmp_path / "bad.npz")


@pytest.mark.parametrize("length", [10**8, 10**14, 10**30])
def test_a_file_that_states_a_huge_array_is_refused(tmp_path, length):
    file.write(tmp_path / "bad.npz", "fitted", {"frequencies": [0.0], "spread_db": [9.0]})
    header = io.BytesIO()
    stated = {"descr": "<f8", "fortran_order": False, "shape": (length,)}
    np.lib.format.write_array_header_1_0(header, stated)
    with zipfile.ZipFile(tmp_path / "bad.npz", "a") as archive:
        archive.writestr("mean_db.npy", header.getvalue())
    with pytest.raises(InputError, match="cannot be read as a prior"):
        prior.load(tmp_path / "bad.npz")


@pytest.mark.parametrize("name", ["learned", "frequency-dependent"])
def test_a_loaded_prior_can_go_to_another_process(name):
    audio = np.random.default_rng(0).standard_normal(4000)
    copy = pickle.loads(pickle.dumps(prior.load(name)))
    results = [unhiss.enhance(audio, 16000, prior=each) for each in (name, copy)]
    assert np.array_equal(*results)
