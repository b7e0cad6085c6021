"""Making test recordings, and reading outputs back with the system's ffmpeg."""

import json
import os
import shlex
import shutil
import struct
import subprocess

import numpy as np
import pytest
import soundfile
from scipy import signal

import unhiss

needs_ffmpeg = pytest.mark.skipif(
    not (shutil.which("ffmpeg") and shutil.which("ffprobe")), reason="needs ffmpeg to check with"
)


def rumble(frames, channels=1, seed=0):
    """Low-passed noise: lossy codecs keep its waveform, and it lines up at one lag only."""
    white = np.random.default_rng(seed).standard_normal((frames, channels))
    return (0.3 * signal.lfilter(*signal.butter(4, 0.1), white, axis=0)).astype(np.float32)


def recording(path, seconds=1.0, rate=16000, channels=1, seed=0, **options):
    """Write `rumble` with soundfile."""
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, rumble(round(seconds * rate), channels, seed), rate, **options)
    return path


def chunk(name, body, order="<"):
    return name + struct.pack(f"{order}I", len(body)) + body + b"\0" * (len(body) % 2)


def wav(samples, *, channels=1, width=2, bits=16, rate=16000, before=b"", after=b""):
    """The bytes of a PCM WAV."""
    fmt = struct.pack("<HHIIHH", 1, channels, rate, rate * channels * width, channels * width, bits)
    return chunk(b"RIFF", b"WAVE" + before + chunk(b"fmt ", fmt) + chunk(b"data", samples) + after)


def pcm16(frames, channels=1):
    return (rumble(frames, channels) * 32767).astype("<i2").tobytes()


def refused(folder, name, data, reason):
    (folder / name).write_bytes(data)
    with pytest.raises(unhiss.InputError, match=reason) as caught:
        unhiss.enhance_file(folder / name, folder / "out.wav")
    assert str(caught.value).startswith(f"{folder / name}: ")
    assert os.listdir(folder) == [name]


def ffmpeg(arguments, cwd=None):
    """Run ffmpeg, which must have nothing to complain of, and return its output."""
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *shlex.split(arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True)
    if b"Unknown encoder" in done.stderr:
        pytest.skip(done.stderr.decode().splitlines()[0])
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def probe(path):
    options = "-v quiet -of json -show_streams -show_format -show_chapters"
    return json.loads(subprocess.check_output(["ffprobe", *options.split(), path]))


def decode(path, channels, track=0, on_clock=False):
    """A track's samples. With `on_clock`, silence fills in where time stamps leave gaps."""
    fill = "-af aresample=async=1:min_hard_comp=0.002:first_pts=0" if on_clock else ""
    data = ffmpeg(f"-copyts -i {shlex.quote(str(path))} -map 0:a:{track} {fill} -f f32le -")
    return np.frombuffer(data, np.float32).reshape(-1, channels)


def lag(before, after):
    """Frames by which `after` is late."""
    return int(signal.correlate(after[:, 0], before[:, 0]).argmax()) - len(before) + 1


def snr(before, after):
    """Of the worst channel, in dB."""
    error = np.sum(np.square(before - after), axis=0) + 1e-20
    return float(10 * np.log10(np.min(np.sum(np.square(before), axis=0) / error)))


def facts(found):
    """What must be the same in what `probe` finds before and after."""

    def tags(holder):
        passing = ("encoder", "duration", "vendor_id", "major_brand", "minor_version")
        passing += ("compatible_brands", "software", "itunsmpb")
        named = {name.lower(): value for name, value in holder.get("tags", {}).items()}
        return {name: value for name, value in named.items() if name not in passing}

    fields = "codec_name codec_tag_string sample_rate channels channel_layout bits_per_raw_sample"
    fields += " width height display_aspect_ratio disposition side_data_list"
    return {
        "format": found["format"]["format_name"],
        "tags": tags(found["format"]),
        "chapters": [(each["start_time"], tags(each)) for each in found["chapters"]],
        "streams": [
            {"tags": tags(stream), **{name: stream.get(name) for name in fields.split()}}
            for stream in found["streams"]
        ],
    }
