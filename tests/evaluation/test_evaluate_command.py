import csv
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import resample_poly

from unhiss.evaluation import mean_interval, mix, pink_noise

RATE = 16_000


@pytest.fixture
def clean(talk):
    return talk(1.25)


@pytest.fixture
def noisy(clean):
    return lambda snr_db=10: mix(clean, pink_noise(len(clean), RATE, seed=0), snr_db)[0]


def rows():
    with open("scores.csv", newline="", encoding="utf-8") as file:
        table = csv.DictReader(file)
        assert table.fieldnames == ["file", "pesq", "stoi", "si_sdr"]
        return {row["file"]: row for row in table}


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_folders_give_a_row_per_file_and_means(run, save, clean, noisy, jobs):
    for name, snr_db in (("a", 5), ("deep/b", 10), ("café", 15)):
        save(f"clean/{unicodedata.normalize('NFD', name)}.flac", clean)
        save(f"test/{name}.wav", noisy(snr_db))
    status, out, _ = run("evaluate", "clean", "test", "--csv", "scores.csv", "--jobs", jobs)
    scores = {name: float(row["si_sdr"]) for name, row in rows().items()}
    assert status == 0
    assert scores == pytest.approx({"a.wav": 5, "deep/b.wav": 10, "café.wav": 15}, abs=0.3)
    assert "{:.2f} ± {:.2f} dB".format(*mean_interval(list(scores.values()))) in out
    assert "3 of 3 files" in out


def test_what_cannot_be_scored_is_named_and_keeps_its_row(run, save, clean, noisy):
    for name in ("good", "damaged", "short", "lonely"):
        save(f"clean/{name}.wav", clean)
    for name in ("good", "extra", "silent"):
        save(f"test/{name}.wav", noisy())
    save("clean/silent.wav", 0 * clean)
    save("test/short.wav", clean[:8000])
    Path("test/damaged.wav").write_text("not audio")
    status, out, err = run("evaluate", "clean", "test", "--csv", "scores.csv")
    assert status == 1
    assert "1 of 6 files" in out
    assert [name for name, row in rows().items() if row["stoi"]] == ["good.wav"]
    assert len(rows()) == 6
    for line in (
        "damaged.wav: not scored",
        "extra.wav: not scored: there is no clean file",
        "lonely.wav: not scored: there is no test file",
        "short.wav: not scored: the clean audio lasts 1.25 s, but the test audio 0.50 s",
        "silent.wav: not scored: the clean audio is silent",
    ):
        assert line in err


@pytest.mark.parametrize(
    "change, rate, note",
    [
        (lambda x: np.r_[np.zeros(320), x[:-320]], RATE, "removed a delay of 20.0 ms"),
        (lambda x: x[160:], RATE, "removed a delay of -10.0 ms"),
        (lambda x: np.r_[x, np.zeros(500)], RATE, "last 500 unmatched"),
        (lambda x: resample_poly(x, 3, 1), 48_000, "resampled from 48000"),
        (lambda x: np.c_[x, x], RATE, ""),
    ],
)
def test_the_same_audio_in_another_form_scores_the_same(
    run, save, clean, noisy, change, rate, note
):
    files = save("clean.wav", clean), save("test.wav", change(noisy()), rate)
    status, _, err = run("evaluate", *files, "--csv", "scores.csv")
    assert status == 0
    assert note in err
    assert float(rows()["test.wav"]["si_sdr"]) == pytest.approx(10, abs=0.3)


def test_heavy_noise_is_not_mistaken_for_a_delay(run, save, clean, noisy):
    _, _, err = run("evaluate", save("a.wav", clean), save("b.wav", noisy(-20), subtype="FLOAT"))
    assert "delay" not in err


def test_without_pesq_the_rest_is_scored(run, save, clean, noisy, monkeypatch):
    monkeypatch.setitem(sys.modules, "pesq", None)
    files = save("a.wav", clean), save("b.wav", noisy())
    status, out, err = run("evaluate", *files, "--csv", "scores.csv")
    assert (status, rows()["b.wav"]["pesq"]) == (0, "")
    assert "'pesq' extra" in err
    assert "STOI" in out


def test_narrowband_pesq_has_a_mean_of_its_own(run, save, clean):
    pytest.importorskip("pesq")
    for folder in ("clean", "test"):
        save(f"{folder}/wide.wav", clean)
        save(f"{folder}/narrow.wav", resample_poly(clean, 1, 2), 8000)
    lines = run("evaluate", "clean", "test")[1].splitlines()
    assert [line.split()[:2] for line in lines[:2]] == [["PESQ-NB", "4.549"], ["PESQ", "4.644"]]


def test_a_test_folder_inside_the_clean_one_is_not_clean(run, save, clean, noisy):
    save("clean/a.wav", clean)
    save("clean/enhanced/a.wav", noisy())
    assert run("evaluate", "clean", "clean/enhanced", "--csv", "scores.csv")[0] == 0
    assert list(rows()) == ["a.wav"]


def test_names_stay_text(run, save, clean):
    save("clean/=SUM(1,2).wav", clean)
    save("test/\x1b[2J.wav", clean)
    _, _, err = run("evaluate", "clean", "test", "--csv", "scores.csv")
    assert "./=SUM(1,2).wav" in rows()
    assert "\x1b" not in err


def test_nothing_is_overwritten_unasked(run, save, clean):
    recording = save("a.wav", clean)
    before = recording.read_bytes()
    Path("scores.csv").write_text("mine")
    assert run("evaluate", recording, recording, "--csv", "scores.csv")[0] == 1
    assert run("evaluate", recording, recording, "--csv", "a.wav", "--overwrite")[0] == 1
    assert (Path("scores.csv").read_text(), recording.read_bytes()) == ("mine", before)
    assert run("evaluate", recording, recording, "--csv", "scores.csv", "--overwrite")[0] == 0
    assert list(rows()) == ["a.wav"]


@pytest.mark.parametrize(
    "test, cause",
    [("missing", "does not exist"), ("empty", "no audio"), ("c/a.wav", "one of each")],
)
def test_wrong_paths_get_one_line(run, save, clean, test, cause):
    save("c/a.wav", clean)
    Path("empty").mkdir()
    status, _, err = run("evaluate", "c", test)
    assert (status, err.count("\n")) == (1, 1)
    assert cause in err


def test_the_commands_load_without_numpy():
    code = "import sys, unhiss.cli.evaluate, unhiss.cli.listening; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
