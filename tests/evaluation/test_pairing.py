import pytest
import soundfile

from tests.signals import noisy_speech
from unhiss.evaluation import scoring
from unhiss.evaluation.pairing import pair_files


def write(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(root / name, noisy_speech()[:40000], 16000, format="WAV")


def test_a_dot_in_a_name_is_no_extension(tmp_path):
    write(tmp_path, "a/2024.01.05 talk", "a/2024.01.06 talk", "b/2024.01.05 talk.wav")
    matched = [pair for pair in pair_files(tmp_path / "a", tmp_path / "b") if all(pair)]
    assert [pair.first.name for pair in matched] == ["2024.01.05 talk"]


def test_a_folder_inside_the_other_is_left_out_of_it(tmp_path):
    write(tmp_path, "a.wav", "cleaned/a.wav")
    assert [all(pair) for pair in pair_files(tmp_path, tmp_path / "cleaned")] == [True]


@pytest.mark.parametrize("failing", ["read_audio", "si_sdr"])
def test_a_library_error_fails_its_pair_alone(tmp_path, monkeypatch, failing):
    write(tmp_path, "a.wav")
    monkeypatch.setattr(scoring, failing, lambda *_: 1 / 0)
    (result,) = scoring.score_pairs(pair_files(tmp_path / "a.wav", tmp_path / "a.wav"), 1)
    assert "ZeroDivisionError: division by zero" in result.problems
