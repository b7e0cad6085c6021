"""The recipes that are whole programs, which the docs fence as `py`, give the right audio."""

import io
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import soundfile

import unhiss
from tests.signals import noisy_speech
from tests.test_docs import ROOT, blocks


def recipe(word):
    (code,) = [block for block in blocks(ROOT / "docs/recipes.md", "py") if word in block]
    return code


@pytest.fixture
def run(tmp_path, monkeypatch):
    """run(code) as a script, beside a small corpus."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus").mkdir()
    soundfile.write("corpus/a.wav", np.zeros(8000), 16000)
    soundfile.write("corpus/b.wav", noisy_speech()[:48000], 16000)

    def run(code):
        (tmp_path / "recipe.py").write_text(code, "utf-8")
        done = subprocess.run([sys.executable, "recipe.py"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def expected():
    return unhiss.enhance(*soundfile.read("corpus/b.wav"), reduction_db=12)


@pytest.mark.skipif(not find_spec("torch"), reason="needs torch")
def test_a_torch_data_loader(run):
    assert "[8000, 48000]" in run(recipe("DataLoader") + "    batch.numpy().tofile('batch')")
    np.testing.assert_allclose(np.fromfile("batch", np.float32)[48000:], expected(), atol=1e-5)


def test_a_hugging_face_map(run):
    datasets = pytest.importorskip("datasets")
    run(recipe("cast_column"))
    silent, speech = datasets.load_from_disk("cleaned-dataset")
    assert silent["snr_db"] is None
    assert speech["snr_db"] == pytest.approx(unhiss.measure(*soundfile.read("corpus/b.wav")).snr_db)
    cleaned = soundfile.read(io.BytesIO(speech["audio"]["bytes"]))[0]
    np.testing.assert_allclose(cleaned, expected(), atol=1e-4)


def test_mu_law_packets():
    def decoded(data):
        """G.711 µ-law, from its definition."""
        codes = ~np.frombuffer(data, np.uint8).astype(int)
        size = (((codes & 15) << 3) + 132 << (codes >> 4 & 7)) - 132
        return np.where(codes & 128, -size, size).astype(np.int16)

    names, call = {}, io.BytesIO()
    exec(recipe("ULAW"), names)
    soundfile.write(call, noisy_speech(8000)[:16000], **names["G711"])
    sent = call.getvalue()
    reply = b"".join(names["on_packet"](sent[at : at + 160]) for at in range(0, len(sent), 160))
    cleaned = unhiss.Stream(8000, reduction_db=6, delay_ms=16).process(decoded(sent))
    np.testing.assert_allclose(decoded(reply), cleaned, rtol=0.04, atol=8)
