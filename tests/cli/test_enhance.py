"""`unhiss enhance` on files and folders, as a real process."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import unhiss
from tests.files.media import pcm16, recording, wav
from unhiss.cli.enhance import command

ENHANCE = [sys.executable, "-m", "unhiss", "enhance"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


def run(folder, arguments, program=ENHANCE):
    done = subprocess.run(
        [*program, *arguments.split()], cwd=folder, capture_output=True, text=True
    )
    return done.returncode, [line for line in done.stderr.splitlines() if "ompiling" not in line]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        (
            "--preset paper --reduction-db 9 --link-channels",
            {"preset": "paper", "reduction_db": 9, "link_channels": True},
        ),
    ],
)
def test_flags_and_defaults_are_the_librarys(tmp_path, flags, options):
    source = recording(tmp_path / "in.wav", channels=2, subtype="FLOAT")
    assert run(tmp_path, f"in.wav -o out.wav --residual rest.wav -q {flags}") == (0, [])
    audio, cleaned, rest = (soundfile.read(tmp_path / f"{n}.wav")[0] for n in ("in", "out", "rest"))
    np.testing.assert_allclose(cleaned, unhiss.enhance(audio, 16000, **options), atol=1e-6)
    np.testing.assert_allclose(cleaned + rest, soundfile.read(source)[0], atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("missing.wav -o out.wav", "No such file"),
        ("in.wav -o in.wav --overwrite", "never overwritten"),
        ("in.wav -o taken.wav", "--overwrite"),
        ("in.wav -o out.doc", "cannot write the format '.doc'"),
        ("in.wav -o out.wav --reduction-db -3", "reduction_db"),
        ("taken.wav -o out.wav", "not a recording"),
        ("in.wav taken.wav -o out.wav", "needs an output folder"),
        ("in.wav -o taken.wav/out.wav", "Not a directory"),
    ],
)
def test_a_failure_is_one_line_and_leaves_nothing(tmp_path, arguments, reason):
    recording(tmp_path / "in.wav")
    (tmp_path / "taken.wav").write_text("mine")
    status, (line,) = run(tmp_path, arguments)
    assert status == 1
    assert reason in line
    assert sorted(os.listdir(tmp_path)) == ["in.wav", "taken.wav"]


@pytest.mark.parametrize(
    "arguments",
    ["a b -o -", "a b -o c --residual d", "a -o b --channels 2", "a -o b --scheduler c"],
)
def test_flags_that_make_no_sense_together_are_refused(arguments):
    assert CliRunner().invoke(command, arguments.split()).exit_code == 2


def test_a_batch_lists_its_failures_and_says_so_in_its_status(tmp_path):
    recording(tmp_path / "in" / "good.wav")
    (tmp_path / "in" / "cut.wav").write_bytes(wav(pcm16(900))[:1000])
    bad = "bad\x1b[2J.wav" if os.name == "posix" else "bad\x7f.wav"
    (tmp_path / "in" / bad).write_text("text")
    status, lines = run(tmp_path, "in -o out -j 2")
    assert status == 1
    assert "cut.wav: the recording is cut off" in lines[0]
    assert f"{repr(bad)[1:-1]}: this is not a recording" in lines[1]
    assert lines[-1] == "unhiss: 2 cleaned, 1 failed"
    (tmp_path / "in" / bad).unlink()
    status, (line,) = run(tmp_path, "in -o out")
    assert status == 0
    assert "0 cleaned, 2 already done" in line


def test_more_jobs_than_windows_allows_a_pool(tmp_path):
    recording(tmp_path / "in" / "a.wav", 0.1)
    assert run(tmp_path, "in -o out -j 64 --reduction-db 6") == (0, ["unhiss: 1 cleaned"])


def test_a_folder_without_audio_is_an_error(tmp_path):
    (tmp_path / "in").mkdir()
    assert run(tmp_path, "in -o out") == (1, ["unhiss: found no audio in in"])


@pytest.fixture
def endless(tmp_path):
    """A folder of recordings, all holes, that take much longer than any test waits."""
    (tmp_path / "in").mkdir()
    for name in ("a.wav", "b.wav"):
        with open(tmp_path / "in" / name, "wb") as file:
            file.write(wav(b"")[:40] + (2_000_000_000).to_bytes(4, "little"))
            file.seek(44 + 2_000_000_000 - 1)
            file.write(b"\0")
    return tmp_path


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@posix
@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        *[("in/a.wav -o out/a.wav", "SIGINT"), ("in/a.wav -o out/a.mp3", "SIGTERM")],
        *[("in -o out -j 2", "SIGINT"), ("in -o out -j 2", "SIGKILL")],
    ],
)
def test_a_signal_leaves_no_file_and_no_worker(endless, arguments, name):
    process = subprocess.Popen(
        [*ENHANCE, *arguments.split(), "--preset=learned"], cwd=endless, stderr=subprocess.PIPE
    )
    wait_until(lambda: any(path.stat().st_size for path in endless.glob("out/.a*")))
    process.send_signal(getattr(signal, name))
    errors = process.communicate()[1]  # It returns when no worker holds the pipe any more.
    assert process.returncode == (-9 if name == "SIGKILL" else 130)
    assert b"Traceback" not in errors
    assert os.listdir(endless / "out") == []


# The command, with a thread that stands in for the console. Windows can send Ctrl-C no other way.
INTERRUPTED = """
import glob, os, signal, threading, time, unhiss.cli

def press():
    while not any(map(os.path.getsize, glob.glob("out/.a.wav*[0-9].unhiss-part"))):
        time.sleep(0.01)
    signal.raise_signal(signal.{})

threading.Thread(target=press, daemon=True).start()
unhiss.cli.main()
"""


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("in/a.wav -o out/a.wav", "SIGINT"),
        ("in -o out -j 2", "SIGINT"),
        ("in -o out -j 1", "SIGTERM"),
    ],
)
def test_an_interrupt_waits_for_no_file_and_prints_one_line(endless, arguments, name):
    for number in range(20):  # These are still queued, and so get cancelled.
        os.link(endless / "in" / "b.wav", endless / "in" / f"b{number}.wav")
    program = [sys.executable, "-c", INTERRUPTED.format(name), "enhance", "--preset=learned"]
    assert run(endless, arguments, program) == (130, ["", "unhiss: interrupted"])
    assert os.listdir(endless / "out") == []


@posix
@pytest.mark.parametrize("arguments", ["in/a.wav -o out.wav", "in -o out"])
def test_a_terminal_shows_the_time_left(endless, arguments):
    import pty
    import re
    import termios

    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with subprocess.Popen(
        [*ENHANCE, *arguments.split(), "--preset=learned"], cwd=endless, stderr=terminal
    ) as process:
        os.close(terminal)
        shown = b""
        try:
            while not re.search(rb"\d\d:\d\d left", shown):
                shown += os.read(screen, 4096)
        finally:
            process.terminate()
    os.close(screen)
    assert (b"0/2 files" in shown) == (arguments == "in -o out")


def test_help_loads_no_heavy_library():
    timed = [sys.executable, "-X", "importtime", *ENHANCE[1:], "--help"]
    lines = subprocess.run(timed, capture_output=True, text=True, check=True).stderr.splitlines()
    assert not {line.split("|")[-1].strip() for line in lines} & {"numpy", "av", "numba", "tqdm"}


def test_help_explains_the_presets_and_sets_the_methods_apart():
    text = subprocess.run([*ENHANCE, "--help"], capture_output=True, text=True).stdout
    everyday, methods = text.split("Methods, for research:")
    assert all(
        f"{name}: " in " ".join(everyday.split()) for name in ("learned", "classic", "paper")
    )
    assert "--noise-tracker" in methods
    assert "--noise-tracker" not in everyday
