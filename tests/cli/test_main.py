"""What every subcommand shares: its arguments, its streams and how it ends."""

import os
import subprocess
import sys

import pytest

from unhiss import cli

UNHISS = [sys.executable, "-m", "unhiss"]


def failing_with(statement, *flags):
    program = (
        f"import signal, unhiss.cli, unhiss.sample\ndef fail(*_, **__): {statement}\n"
        "unhiss.sample.write_demo = fail; unhiss.cli.main()"
    )
    command = [sys.executable, *flags, "-c", program, "demo"]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stderr.strip()


@pytest.mark.parametrize(
    ("error", "line"),
    [
        ("RuntimeError('from a\\nlibrary')", "RuntimeError: from a library"),
        ("MemoryError()", "MemoryError"),
        ("EOFError('no Ctrl-D')", "EOFError: no Ctrl-D"),
    ],
)
def test_an_unforeseen_error_is_one_line(error, line):
    assert failing_with(f"raise {error}") == (1, f"unhiss: {line}")


def test_development_mode_shows_the_traceback():
    assert "Traceback" in failing_with("raise RuntimeError", "-X", "dev")[1]


def test_any_subcommand_takes_sigterm_like_ctrl_c():
    assert failing_with("signal.raise_signal(signal.SIGTERM)") == (130, "unhiss: interrupted")


def test_a_name_that_the_outputs_encoding_lacks_is_escaped(tmp_path):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}  # as Windows redirects in the West
    done = subprocess.run(
        [*UNHISS, "demo", "録音"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert done.returncode == 0
    assert rb"\u9332\u97f3" in done.stdout
    assert (tmp_path / "録音" / "after.wav").exists()


def test_text_for_a_closed_pipe_is_dropped_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*UNHISS, "--help"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_patterns_are_expanded_for_windows_but_brackets_are_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("take 1.wav", "take [2].wav"):
        (tmp_path / name).touch()
    assert cli._expanded(["*.wav", "*[2]*", "*.mp3", "-o", "take [1].wav"]) == [
        *["take 1.wav", "take [2].wav", "take [2].wav"],
        *["*.mp3", "-o", "take [1].wav"],
    ]
