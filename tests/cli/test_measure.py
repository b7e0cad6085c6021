import csv
import io
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile

import unhiss
from tests.batch.folders import link, tree
from tests.evaluation.conftest import run  # noqa: F401
from tests.signals import level_db, noisy_speech, white

# ruff: noqa: F811
COLUMNS = "file seconds rate channels speech_db noise_db snr_db peak_db speech_share clipped_share"
COLUMNS += " bandwidth_hz hum_hz notes"
SPEECH = noisy_speech()[:40000]


@pytest.fixture
def corpus(run):
    Path("in/b").mkdir(parents=True)
    soundfile.write("in/a.wav", SPEECH, 16000)
    soundfile.write("in/b/c.flac", SPEECH / 2, 16000)
    Path("in/b/c.txt").write_text("words")
    Path("in/metadata.csv").write_text("file,text\n")


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return {Path(row["file"]).name: row for row in csv.DictReader(file)}


def test_measure_gives_the_librarys_figures_in_order(run, corpus):
    soundfile.write("=1+1.wav", np.zeros(8000), 8000)
    Path("in/broken.wav").write_text("no")
    status, _, err = run("measure", "in", "=1+1.wav", "in/a.wav", "--csv", "t.csv", "-j", 2)
    table = rows("t.csv")
    assert list(table) == ["a.wav", "c.flac", "broken.wav", "=1+1.wav"]
    assert list(table["a.wav"]) == COLUMNS.split()
    figures = unhiss.measure(*soundfile.read("in/a.wav"))
    for name in COLUMNS.split()[1:-1]:
        assert float(table["a.wav"][name]) == pytest.approx(getattr(figures, name), abs=0.011)
    silent = table["=1+1.wav"]
    assert (silent["file"], silent["snr_db"]) == ("./=1+1.wav", "")
    assert "digital silence" in silent["notes"]
    assert table["broken.wav"]["notes"] in err
    assert (status, err.splitlines()[-1]) == (
        1,
        "unhiss: 3 measured, 2 skipped as not audio, 1 failed",
    )


def test_measure_on_the_screen_and_in_a_pipe(run, corpus):
    snr_db = unhiss.measure_file("in/a.wav").snr_db
    assert f"snr_db         {round(snr_db, 2)}" in run("measure", "in/a.wav")[1]
    header, first, _ = run("measure", "in")[1].splitlines()
    assert dict(zip(header.split(), first.split(), strict=True))["snr_db"] == f"{snr_db:.1f}"
    command = [sys.executable, "-m", "unhiss", "measure", "-", "--csv", "-"]
    done = subprocess.run(command, input=Path("in/a.wav").read_bytes(), capture_output=True)
    (row,) = csv.DictReader(io.StringIO(done.stdout.decode()))
    assert row["snr_db"] == str(round(snr_db, 2))


def test_measure_on_dask(corpus):
    distributed = pytest.importorskip("distributed")
    quiet = {"processes": False, "n_workers": 1, "dashboard_address": None, "protocol": "inproc"}
    with distributed.Client(**quiet) as client:
        results = list(unhiss.measure_files("in", executor=client.get_executor(pure=False)))
    assert results == list(unhiss.measure_files("in"))


def test_measuring_a_file_takes_flat_memory(run):
    peaks = []
    for seconds in (1, 60, 240):  # the first loads what is loaded only once
        soundfile.write("in.wav", white(seconds, 8000), 8000)
        tracemalloc.start()
        unhiss.measure_file("in.wav")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 1e5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("measure in --csv in/metadata.csv", "already exists"),
        ("measure in --csv in/a.wav --overwrite", "is a recording"),
        ("measure missing", "No such file"),
        ("enhance in -o out --csv in/metadata.csv --overwrite", "left alone"),
        ("enhance in -o out --csv in/a.wav", "cannot be the log"),
        ("enhance in/a.wav -o same --csv same", "the log"),
        ("enhance in/a.wav -o b.wav --copy-others", "--copy-others"),
        ("enhance in -o in --copy-others --overwrite", "is the input"),
    ],
)
def test_a_mistake_changes_no_file(run, corpus, arguments, cause):
    found = tree(Path())
    status, _, err = run(*arguments.split())
    assert status
    assert cause in err
    assert tree(Path()) == found


@pytest.mark.parametrize("flags", [[], ["--preset", "classic"]])
def test_the_closing_line_and_the_log_are_measured_on_the_output(run, corpus, flags):
    line = run("enhance", "in/a.wav", "-o", "a.wav", *flags)[2]
    assert not run("enhance", "in/a.wav", "-o", "b.wav", "--csv", "log.csv", "-q", *flags)[2]
    before, after = soundfile.read("in/a.wav")[0], soundfile.read("a.wav")[0]
    change, row = unhiss.compare(before, after, 16000), rows("log.csv")["a.wav"]
    assert line == f"unhiss: {change}\n"
    assert (row["status"], row["output"]) == ("cleaned", "b.wav")
    assert float(row["snr_db_before"]) == round(unhiss.measure(before, 16000).snr_db, 2)
    assert float(row["pauses_lowered_db"]) == pytest.approx(change.pauses_lowered_db, abs=0.01)
    assert float(row["lowered_db"]) == pytest.approx(level_db(before) - level_db(after), abs=0.05)
    assert Path("a.wav").read_bytes() == Path("b.wav").read_bytes()


def test_a_great_loss_is_named_with_or_without_a_log(run, corpus):
    soundfile.write("in/hiss.wav", white(2), 16000)
    assert "1 lost 15 dB or more overall, such as in" in run("enhance", "in", "-o", "out")[2]
    run("enhance", "in", "-o", "again", "--csv", "log.csv")
    assert "check that no voice" in rows("log.csv")["hiss.wav"]["notes"]


def test_a_resumed_run_keeps_its_rows_and_fills_the_gaps(run, corpus):
    Path("in/late.wav").write_text("no")
    assert run("enhance", "in", "-o", "out", "--csv", "out/log.csv")[0] == 1
    first = rows("out/log.csv")
    assert [first[name]["status"] for name in ("late.wav", "c.txt")] == ["failed", "not audio"]
    # As if killed in the middle of a row.
    lines = Path("out/log.csv").read_bytes().splitlines(keepends=True)
    (lost,) = [line for line in lines if b"c.flac" in line]
    Path("out/log.csv").write_bytes(b"".join(x for x in lines if x != lost) + lost[:40])
    soundfile.write("in/late.wav", SPEECH, 16000)
    assert run("enhance", "./in/", "-o", "out", "--csv", "out/log.csv", "--copy-others")[0] == 0
    second = rows("out/log.csv")
    assert len(Path("out/log.csv").read_text().splitlines()) == 1 + len(first)
    assert second["a.wav"] == first["a.wav"]
    statuses = [second[name]["status"] for name in ("late.wav", "c.txt", "c.flac")]
    assert statuses == ["cleaned", "copied", "exists"]
    for name in ("noise_db_before", "noise_db_after", "speech_lowered_db"):
        assert float(second["c.flac"][name]) == pytest.approx(float(first["c.flac"][name]), abs=0.1)
    done = Path("out/log.csv").read_bytes()
    for flags in ([], ["--copy-others"]):
        run("enhance", "in", "-o", "out", "--csv", "out/log.csv", *flags)
    assert Path("out/log.csv").read_bytes() == done


@pytest.mark.skipif(sys.platform != "linux", reason="needs any bytes in a name")
def test_odd_names_keep_one_row(run, corpus):
    for name in ('-a,"b\n.wav', os.fsdecode(b"caf\xe9.wav")):
        Path(name).write_bytes(Path("in/a.wav").read_bytes())
        for _ in range(2):
            run("enhance", "-o", "out/", "--csv", "log.csv", "--", name)
    table = rows("log.csv").values()
    assert [row["file"] for row in table] == ['./-a,"b\n.wav', r"caf\udce9.wav"]
    assert {row["status"] for row in table} == {"cleaned"}


def test_others_come_along_and_nothing_is_lost(run, corpus):
    Path("in/metadata.csv").chmod(0o600)
    command = "enhance", "in", "-o", "out", "--copy-others", "--format", "wav"
    assert "2 cleaned, 2 copied" in run(*command)[2]
    assert set(tree(Path("out"))) == {"a.wav", "b/c.wav", "b/c.txt", "metadata.csv"}
    assert os.stat("out/metadata.csv").st_mode == os.stat("in/metadata.csv").st_mode

    Path("out/metadata.csv").write_text("edited")
    Path("in/b/c.txt").write_text("other words")
    for name, age in [("out/b/c.txt", -9), ("out/metadata.csv", 9)]:
        os.utime(name, (0, os.stat(name).st_mtime + age))
    status, _, err = run(*command)
    assert (status, "c.txt: it changed" in err) == (1, True)
    assert (tree(Path("out"))["metadata.csv"], tree(Path("out"))["b/c.txt"]) == (
        b"edited",
        b"words",
    )
    assert run(*command, "--overwrite")[0] == 0
    assert Path("out/b/c.txt").read_text() == "other words"


def test_a_copy_replaces_neither_an_input_nor_the_log(run, corpus):
    Path("out/b").mkdir(parents=True)
    link(Path("out/b/c.txt"), Path("in/a.wav").resolve())
    found = tree(Path("in"))
    err = run(
        "enhance", "in", "-o", "out", "--copy-others", "--overwrite", "--csv", "out/metadata.csv"
    )[2]
    assert "c.txt is among the inputs" in err
    assert "metadata.csv is the log" in err
    assert tree(Path("in")) == found
    assert rows("out/metadata.csv")["a.wav"]["status"] == "cleaned"


@pytest.mark.parametrize(
    "text",
    ["in/a.wav\nin/b/c.flac", '\ufeff"in/a.wav"\r\n\r\n# more\r\n in/b/c.flac \r\nin/a.wav\r\n'],
)
def test_a_list_keeps_its_paths(run, corpus, text):
    Path("list.txt").write_bytes(text.encode())
    assert run("enhance", "--from-list", "list.txt", "-o", "out")[0] == 0
    assert set(tree(Path("out"))) == {"in/a.wav", "in/b/c.flac"}
    assert run("measure", "--from-list", "list.txt")[2] == "unhiss: 2 measured\n"


def test_a_list_of_absolute_paths_keeps_the_tree_that_they_share(run, corpus):
    names = ["in/a.wav", "in/b/c.flac", "in/gone.wav"]
    Path("list.txt").write_text("\n".join(map(os.path.abspath, names)))
    status, _, err = run("enhance", "--from-list", "list.txt", "-o", "out")
    assert (status, "gone.wav" in err) == (1, True)
    assert set(tree(Path("out"))) == {"a.wav", "b/c.flac"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("in/a.wav".encode("utf-16"), "save it as UTF-8"),
        ("in/a.wav".encode("utf-16-le"), "UTF-16"),
        ("in/a.wav\nin/café.wav".encode("cp1252"), "at line 2"),
        (b"\r\n", "lists no files"),
        (b"in/a.wav,hello", "no other column"),
    ],
)
def test_an_unusable_list_names_the_cause(run, corpus, data, cause):
    Path("list.txt").write_bytes(data)
    status, _, err = run("enhance", "--from-list", "list.txt", "-o", "out")
    assert (status, cause in err) == (1, True)
    assert not Path("out").exists()
