"""`unhiss enhance - -o -`."""

import io
import os
import subprocess
import sys
from subprocess import PIPE, Popen

import numpy as np
import pytest
import soundfile

import unhiss
from tests.files.media import chunk, needs_ffmpeg, pcm16, recording, wav
from unhiss.files import RawFormat

PIPED = [sys.executable, "-m", "unhiss", "enhance", "-", "-o", "-"]


def cleaned(data, channels=1, rate=16000):
    audio = np.frombuffer(data, "<i2").reshape(-1, channels).astype(np.float32) / 32768
    return np.rint(unhiss.enhance(audio, rate, preset="learned") * 32768).astype("<i2").tobytes()


class Trickle(io.BytesIO):
    """A pipe that delivers a few bytes at a time, split anywhere."""

    def read1(self, size=-1):
        return self.read(min(size, 333))


@needs_ffmpeg
@pytest.mark.parametrize(
    ("format", "described", "flags"),
    [("wav", "", ""), ("s16le", "-ar 16000 -ac 2", "--rate 16000 --channels 2")],
)
def test_it_sits_between_two_ffmpegs(tmp_path, format, described, flags):
    source = recording(tmp_path / "in.flac", 6, channels=2)
    decoding = f"ffmpeg -nostdin -v error -i in.flac -f {format} -"
    encoding = f"ffmpeg -v error -f {format} {described} -i - out.flac"
    with (
        Popen(decoding.split(), cwd=tmp_path, stdout=PIPE) as first,
        Popen([*PIPED, *flags.split()], stdin=first.stdout, stdout=PIPE) as middle,
        Popen(encoding.split(), cwd=tmp_path, stdin=middle.stdout) as last,
    ):
        last.wait()
    assert (first.returncode, middle.returncode, last.returncode) == (0, 0, 0)
    before, after = (
        soundfile.read(path, dtype="int16")[0] for path in (source, tmp_path / "out.flac")
    )
    assert after.tobytes() == cleaned(before.tobytes(), 2)


def test_output_comes_while_the_input_is_still_open():
    data, delay = pcm16(1600), unhiss.Stream(16000).delay
    with Popen([*PIPED, "--rate", "16000"], stdin=PIPE, stdout=PIPE) as process:
        process.stdin.write(data)
        process.stdin.flush()
        early = process.stdout.read(2 * (1600 - delay))
        process.stdin.close()
        assert early + process.stdout.read() == cleaned(data)


@pytest.mark.parametrize(
    ("outputs", "status", "said"),
    [("-o -", 0, ""), ("-o out.wav --residual -", 1, "the other output is not written")],
)
def test_a_closed_pipe_ends_it_quietly_unless_a_file_is_lost(tmp_path, outputs, status, said):
    unhiss.Stream(16000).process(np.zeros(1600, np.float32))  # Or it would say that it compiles.
    recording(tmp_path / "in.wav", 60)  # more than a pipe holds
    command = [*PIPED[:4], "in.wav", *outputs.split()]
    with Popen(command, cwd=tmp_path, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.read(100)
        process.stdout.close()
        lines = process.stderr.read().decode().splitlines()
    assert process.returncode == status
    assert [said in line for line in lines] == [True] * status
    assert os.listdir(tmp_path) == ["in.wav"]


def test_a_redirected_output_gets_its_true_length(tmp_path):
    with open(tmp_path / "out.wav", "wb") as file:
        flags = ["--rate", "16000", "--format", "wav"]
        subprocess.run([*PIPED, *flags], input=pcm16(900), stdout=file, check=True)
    data = (tmp_path / "out.wav").read_bytes()
    assert data.endswith(chunk(b"data", cleaned(pcm16(900))))
    assert soundfile.info(tmp_path / "out.wav").frames == 900


@pytest.mark.parametrize("stated", [0, 600, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
def test_a_length_that_the_sender_could_not_know_is_ignored(stated):
    data, output = pcm16(3000, 2), io.BytesIO()
    header = wav(b"", channels=2)[:40] + stated.to_bytes(4, "little")
    unhiss.enhance_file(Trickle(header + data), output)
    assert output.getvalue().endswith(chunk(b"data", cleaned(data, 2)))


def test_chunks_after_the_sound_are_not_taken_for_sound():
    data, output = wav(pcm16(3000), after=chunk(b"iXML", b"x" * 5000)), io.BytesIO()
    assert unhiss.enhance_file(Trickle(data), output, reduction_db=0).notes == ()
    assert output.getvalue() == data


@pytest.mark.parametrize("name", ["u8", "s24be", "s32le", "f32le", "f64be", "alaw"])
def test_raw_formats_are_read_as_libsndfile_writes_them(name):
    subtypes = {"u8": "PCM_U8", "s24": "PCM_24", "s32": "PCM_32", "f32": "FLOAT", "f64": "DOUBLE"}
    layout = {"format": "RAW", "subtype": subtypes.get(name[:3], "ALAW")}
    layout["endian"] = "BIG" if name.endswith("be") else "LITTLE"
    raw, output = io.BytesIO(), io.BytesIO()
    soundfile.write(raw, np.linspace(-0.9, 0.9, 1000), 8000, **layout)
    options = {"raw": RawFormat(8000, 1, name), "format": "wav", "reduction_db": 0}
    unhiss.enhance_file(Trickle(raw.getvalue()), output, **options)
    output.seek(0)
    np.testing.assert_allclose(soundfile.read(output)[0], np.linspace(-0.9, 0.9, 1000), atol=0.02)


def test_a_compressed_file_can_be_piped_in(tmp_path):
    data = recording(tmp_path / "in.flac").read_bytes()
    assert unhiss.enhance_file(io.BytesIO(data), tmp_path / "out.flac").seconds == 1


@pytest.mark.parametrize(("data", "reason"), [(b"", "empty"), (b"\xff\xfb" * 99, "--rate")])
def test_a_pipe_without_a_header_asks_for_the_format(data, reason):
    with pytest.raises(unhiss.InputError, match=reason):
        unhiss.enhance_file(io.BytesIO(data), io.BytesIO())
