import base64
import os
import re
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import unhiss
from tests.files.media import decode, ffmpeg, needs_ffmpeg
from unhiss.cli import unhiss as cli
from unhiss.report import excerpts
from unhiss.sample import SAMPLE


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_noise(name, frames, rate=8000, channels=1, level=0.1):
    noise = np.random.default_rng(0).normal(0, level, (frames, channels))
    soundfile.write(name, noise, rate, "FLOAT", format="WAV")


def report(*arguments):
    CliRunner().invoke(cli, ["report", *arguments], catch_exceptions=False)
    return Path(arguments[arguments.index("-o") + 1]).read_text("utf-8")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("frames", "rate", "channels", "level"),
    [(1, 8000, 1, 0.1), (9000, 11025, 2, 0), (9000, 96000, 6, 1e-7), (9000, 17000, 2, 1e4)],
)
def test_odd_recordings_give_a_whole_page_with_no_extra(frames, rate, channels, level, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    write_noise("in.wav", frames, rate, channels, level)
    page = report("in.wav", "-o", "report.html", "--delay-ms", "8")
    assert page.count("data:audio/mpeg") == 3
    assert "delay_ms=8" in page
    assert not re.search(r"\b(nan|inf)\b|https?:", re.sub(r"base64,[^\"]+", "", page))


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("in.mp3", "-ar 44100 -b:a 192k"),
        ("in.opus", "-b:a 96k"),
        ("in.webm", "-f lavfi -i testsrc=s=64x48:d=3 -c:v libvpx -c:a libopus -ar 48000"),
    ],
)
def test_everyday_files_are_cleaned_and_reported_on(name, arguments):
    Path("sample").write_bytes(Path(SAMPLE).read_bytes())
    ffmpeg(f"-t 3 -i sample {arguments} -ac 2 {name}")
    target = name.replace("in", "out")
    assert CliRunner().invoke(cli, ["enhance", name, "-o", target]).exit_code == 0
    before, after = decode(name, 2), decode(target, 2)
    assert after.shape == before.shape
    tenths = [audio[:120_000].reshape(25, -1).std(axis=1) for audio in (before, after)]
    assert tenths[1].min() < tenths[0].min() / 2  # A pause is quieter,
    assert tenths[1].max() > tenths[0].max() * 0.7  # and the speech is not.

    tracks = re.findall(r"data:audio/mpeg;base64,([^\"]+)", report(name, "-o", "report.html"))
    assert len(tracks) == 3
    for track in tracks:
        Path("track.mp3").write_bytes(base64.b64decode(track))
        assert len(decode("track.mp3", 2)) == len(before)


@pytest.mark.parametrize("time", ["-1", "1:75", "nan", "3m", "1,5"])
def test_a_time_that_cannot_be_read_is_refused(time):
    done = CliRunner().invoke(cli, ["report", "in.wav", "-o", "a.html", "--start", time])
    assert "write it as 790, 13:10" in done.output


def test_memory_and_size_do_not_grow_with_the_length(monkeypatch):
    monkeypatch.setattr(excerpts, "CLIP_S", 1)
    peaks, sizes = [], []
    for seconds in (1, 74, 148):  # the first loads what is loaded only once
        write_noise("in.wav", seconds * 8000)
        tracemalloc.start()
        sizes.append(len(report("in.wav", "-o", f"{seconds}.html", "--preset", "classic")))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 1e6
    assert sizes[2] < sizes[1] * 1.1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in.wav -o mine.html", "already exists"),
        ("in.wav -o in.wav --overwrite", "end the name in .html"),
        ("audio.html -o audio.html --overwrite", "is an input"),
        ("empty.wav -o mine.html --overwrite", "empty.wav: the recording is empty"),
        ("in.wav -o new.html --start 1:02:03.5", "ends at 0:00, so it cannot start at 1:02:03"),
        ("in.wav -o new.html --duration 0", "duration must be"),
        ("mine.html -o new.html", "^mine.html: "),
    ],
)
def test_bad_input_changes_no_file(arguments, message):
    for name, frames in [("in.wav", 800), ("audio.html", 800), ("empty.wav", 0)]:
        write_noise(name, frames)
    Path("mine.html").write_text("mine")
    found = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(unhiss.InputError, match=message):
        report(*arguments.split())
    assert {path: path.read_bytes() for path in Path().iterdir()} == found


@pytest.mark.skipif(sys.platform != "linux", reason="needs Unix permissions and byte names")
def test_a_private_cut_off_recording_with_an_undecodable_name():
    write_noise("in.wav", 8000)
    source = Path(os.fsdecode(b"caf\xe9.wav"))
    source.write_bytes(Path("in.wav").read_bytes()[:9000])
    source.chmod(0o600)
    page = report(str(source), "-o", "report.html")
    assert "caf?.wav" in page
    assert "cut off" in page
    assert Path("report.html").stat().st_mode & 0o777 == 0o600
