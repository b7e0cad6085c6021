"""`unhiss live` through real PortAudio, on ALSA devices that each test defines for itself."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import soundfile

import unhiss

if sys.platform != "linux" or not find_spec("sounddevice"):
    pytest.skip("needs ALSA and the live extra", allow_module_level=True)

import pty
import resource
from ctypes.util import find_library

if not find_library("portaudio"):
    pytest.skip("PortAudio is not installed", allow_module_level=True)

LIVE = [sys.executable, "-m", "unhiss", "live"]
# A microphone that plays a file as fast as it is read.
FILE_DEVICES = """
pcm.default { type null }
pcm.tape { type file; slave.pcm { type null }; file "/dev/null"; infile "tape.raw" }
"""
PULSE_DEVICES = """
pcm.default { type null }
pcm.mic { type pulse; device "room.monitor" }
pcm.phones { type pulse; device "ears" }
"""


@pytest.fixture(autouse=True)
def _no_real_devices(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/socket")
    monkeypatch.setenv("PULSE_COOKIE", str(tmp_path / "cookie"))
    monkeypatch.setenv("JACK_NO_START_SERVER", "1")
    # PortAudio 19.6 aborts if it finds neither a default device nor a broken one.
    Path("alsa.conf").write_text("pcm.broken { type absent }")


@pytest.fixture
def tape():
    """Stereo noise, which the device called "tape" records."""
    audio = np.random.default_rng(0).normal(0, 0.05, (200_000, 2)).astype(np.float32)
    audio.tofile("tape.raw")
    Path("alsa.conf").write_text(FILE_DEVICES)
    return audio


@pytest.fixture
def pulse(tmp_path):
    """A PulseAudio server of our own, whose null devices run in real time."""
    if not shutil.which("pulseaudio"):
        pytest.skip("PulseAudio is not installed")
    modules = [
        f"module-null-sink sink_name={name} rate=44100 norewinds=1" for name in ("room", "ears")
    ]
    modules.append(f"module-native-protocol-unix socket={tmp_path}/socket auth-anonymous=1")
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"]
    home = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path), "PATH": os.environ["PATH"]}
    with started([*command, *(f"--load={module}" for module in modules)], env=home) as server:
        wait_for(Path("socket").exists, server)
        Path("alsa.conf").write_text(PULSE_DEVICES)
        if "phones" not in live("--list").stdout:
            pytest.skip("ALSA's PulseAudio plugin is not installed")
        yield server


@contextmanager
def started(command, **options):
    with subprocess.Popen(command, **({"stderr": subprocess.PIPE} | options)) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


def has_audio(name, size=100_000):
    return lambda: os.path.exists(name) and os.path.getsize(name) > size


def live(*arguments, **options):
    return subprocess.run([*LIVE, *arguments], capture_output=True, text=True, **options)


def test_the_list_names_each_device_and_its_rate(tape):
    inputs, outputs = live("--list").stdout.split("Outputs")
    assert "tape  (ALSA, 44100 Hz" in inputs
    assert "default)" in outputs


def test_a_recording_equals_the_offline_result(tape):
    done = live("--from", "tap", "--channels", "2", "--duration", "2.005", "-o", "new/take.wav")
    assert done.stderr.endswith("2.0 s, dropouts: 0\n")
    take, rate = soundfile.read("new/take.wav")
    assert rate == 44100
    np.testing.assert_allclose(
        take, unhiss.enhance(tape[:88420], rate, preset="learned"), atol=1e-6
    )


def test_bad_samples_end_it_and_keep_the_recording(tape):
    tape[44100:] = np.nan
    tape.tofile("tape.raw")
    done = live("--from", "tape", "--channels", "2", "-o", "take.wav")
    assert done.returncode == 1
    assert "audio holds NaN" in done.stderr
    assert soundfile.info("take.wav").frames == 44100


def test_a_full_disk_keeps_what_was_recorded(tape):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    unhiss.Stream(44100)  # so that the kernels are in the cache before the limit applies
    done = live("--from", "tape", "--duration", "10", "-o", "take.wav", preexec_fn=limit)
    assert done.returncode == 1
    assert "take.wav" in done.stderr.splitlines()[-1]
    assert len(soundfile.read("take.wav")[0]) > 300_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--from absent", "no input device matches 'absent'"),
        ("--from t", "matches several devices"),
        ("--channels 999", "input channels, not 999"),
        ("--duration nan", "positive number of seconds"),
        ("-o take.mp3", "end the name in .wav"),
        ("-o mine.wav", "already exists"),
        ("-o mine.wav --overwrite --noise mine.wav", "is an input"),
        ("-o mine.wav --overwrite --reduction-db -1", "reduction_db must be"),
    ],
)
def test_bad_input_is_one_line_and_costs_no_file(tape, arguments, message):
    Path("mine.wav").write_text("mine")
    done = live(*arguments.split())
    assert done.returncode == 1
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert Path("mine.wav").read_text() == "mine"


def test_a_computer_with_no_microphone():
    assert "found no input device" in live().stderr


def test_it_plays_the_cleaned_microphone_and_shows_levels_and_dropouts(pulse):
    noise = np.random.default_rng(0).normal(0, 0.1, 60 * 44100)
    soundfile.write("noise.wav", noise, 44100)
    terminal, screen = pty.openpty()
    os.set_blocking(terminal, False)
    shown = bytearray()

    def has_shown(text):
        with suppress(BlockingIOError):
            shown.extend(os.read(terminal, 65536))
        return text.encode() in shown

    options = ["--from", "mic", "--to", "phones", "--reduction-db", "12", "--block-ms", "20"]
    listen = ["parec", "--raw", "--format=float32le", "--channels=1", "--latency-msec=50"]
    with (
        started(["paplay", "--device=room", "noise.wav"]),
        started([*LIVE, *options], stderr=screen) as process,
    ):
        wait_for(lambda: has_shown("0:01  in [####"), process)
        with started([*listen, "--device=ears.monitor"], stdout=subprocess.PIPE) as ears:
            heard = np.frombuffer(ears.stdout.read(4 * 44100), np.float32)
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.5)
        process.send_signal(signal.SIGCONT)
        has_shown("")
        shown.clear()
        wait_for(lambda: has_shown("") and shown.count(b"dropouts") > 10, process)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    has_shown("")
    os.close(terminal)
    os.close(screen)
    levels = heard.reshape(100, -1).std(axis=1)
    assert 20 * np.log10(np.median(levels[levels > 0]) / 0.1) == pytest.approx(-12, abs=2)
    assert int(shown.split()[-1]) > 0  # the dropouts that the stop caused


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGKILL", "unplugged"])
def test_the_recording_survives_any_ending(pulse, ending):
    with started([*LIVE, "--from", "mic", "-o", "take.wav"], text=True) as process:
        wait_for(has_audio("take.wav", 50_000), process)
        if ending == "unplugged":
            pulse.kill()
            assert "the device mic stopped" in process.stderr.read()
        else:
            process.send_signal(getattr(signal, ending))
        assert process.wait() == {"SIGTERM": 0, "SIGKILL": -9, "unplugged": 1}[ending]
    assert len(soundfile.read("take.wav")[0]) > 16_000
