"""`output_rate`: the exact length, no lag, and positions that keep their time."""

import io
import struct

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from scipy.signal import resample_poly

import unhiss
from tests.files.media import chunk, decode, lag, needs_ffmpeg, pcm16, probe, recording, snr, wav
from unhiss.cli import unhiss as cli
from unhiss.files import RawFormat, open_audio, read_audio
from unhiss.files.formats import flac
from unhiss.files.tags import comments


def through(source, target, rate, **options):
    return unhiss.enhance_file(source, target, output_rate=rate, reduction_db=0, **options).notes


@pytest.mark.parametrize(
    ("old", "new", "channels"),
    [(48000, 16000, 1), (44100, 48000, 2), (192000, 8000, 1), (8000, 192000, 1), (35467, 8001, 9)],
)
def test_tones_keep_their_phase_and_aliases_go(tmp_path, old, new, channels):
    def tones(rate, frames, hertz):
        return 0.4 * np.sin(2 * np.pi * np.outer(np.arange(frames) / rate, hertz))

    frames, kept = old + 1, np.linspace(0.45, 0.05, channels) * min(old, new)
    alias = tones(old, frames, [0.501 * new]) if new < old else 0
    soundfile.write(tmp_path / "in.wav", tones(old, frames, kept) + alias, old, "FLOAT")
    assert through(tmp_path / "in.wav", tmp_path / "out.wav", new) == ()
    audio, rate = read_audio(tmp_path / "out.wav")
    assert (rate, len(audio)) == (new, -(-frames * new // old))
    inner = slice(new // 50, -new // 50)
    assert snr(tones(new, len(audio), kept)[inner], audio[inner]) > 90


@pytest.mark.parametrize(("frames", "expected"), [(0, 0), (1, 1), (3, 1), (4, 2), (100, 34)])
def test_very_short_files_have_the_exact_length(tmp_path, frames, expected):
    (tmp_path / "in.wav").write_bytes(wav(pcm16(100)[: 2 * frames], rate=48000))
    through(tmp_path / "in.wav", tmp_path / "out.wav", 16000)
    assert soundfile.info(tmp_path / "out.wav").frames == expected


def test_the_sources_own_rate_changes_nothing(tmp_path):
    source = recording(tmp_path / "in.wav")
    through(source, tmp_path / "out.wav", 16000)
    assert (tmp_path / "out.wav").read_bytes() == source.read_bytes()


def test_the_output_is_the_cleaned_audio_resampled_and_so_is_the_residual(tmp_path):
    source = recording(tmp_path / "in.wav", 2, 48000, subtype="FLOAT")
    target, residual = tmp_path / "out.wav", tmp_path / "noise.wav"
    assert unhiss.enhance_file(source, target, residual=residual, output_rate=16000).seconds == 2
    audio, kept, removed = (read_audio(path)[0] for path in (source, target, residual))
    assert snr(resample_poly(unhiss.enhance(audio, 48000), 1, 3), kept) > 30
    assert snr(resample_poly(audio, 1, 3), kept + removed) > 40


def test_the_command_resamples_files_folders_and_pipes_alike(tmp_path, monkeypatch):
    def run(arguments, data=None):
        command = ["enhance", *arguments.split(), "--output-rate", "8000", "--preset", "learned"]
        done = CliRunner().invoke(cli, command, input=data, catch_exceptions=False)
        assert done.exit_code == 0
        return done.stdout_bytes

    monkeypatch.chdir(tmp_path)
    source = recording(tmp_path / "in" / "a.wav")
    run("in/a.wav -o one.wav")
    run("in -o out --jobs 1")
    expected, rate = soundfile.read("one.wav", dtype="int16")
    assert (rate, len(expected)) == (8000, 8000)
    assert (tmp_path / "out" / "a.wav").read_bytes() == (tmp_path / "one.wav").read_bytes()
    assert run("in/a.wav -o -") == (tmp_path / "one.wav").read_bytes()
    piped, rate = soundfile.read(io.BytesIO(run("- -o -", source.read_bytes())), dtype="int16")
    assert (rate, piped.tobytes()) == (8000, expected.tobytes())
    assert run("- -o - --rate 16000", source.read_bytes()[44:]) == expected.tobytes()


@pytest.mark.parametrize("rate", [0, 7999, 192001, 16000.5, float("nan"), "16000"])
def test_a_bad_rate_is_refused(rate):
    with pytest.raises(unhiss.InputError, match="output rate must be a whole number from 8000"):
        through(io.BytesIO(bytes(100)), io.BytesIO(), rate, raw=RawFormat(8000))


@pytest.mark.parametrize(("end", "rate"), [("mp3", 96000), ("opus", 44100), ("ac3", 16000)])
def test_a_rate_that_the_codec_lacks_is_refused(tmp_path, end, rate):
    source = recording(tmp_path / "in.wav", rate=48000)
    with pytest.raises(unhiss.InputError, match=f"cannot store {rate} Hz: choose from .*48000"):
        through(source, tmp_path / f"out.{end}", rate)
    assert list(tmp_path.iterdir()) == [source]


@needs_ffmpeg
@pytest.mark.parametrize("end", ["mp3", "m4a", "ogg", "opus", "wv", "flac", "aiff", "caf"])
def test_a_format_keeps_its_codec_and_chapters(make, tmp_path, end):
    source = make(f"full.{end}", "-i stereo.wav -i tags.txt -map_metadata 1")
    target = tmp_path / source.name
    assert through(source, target, 16000) == ()
    before, after = probe(source), probe(target)
    assert after["streams"][0]["codec_name"] == before["streams"][0]["codec_name"]
    starts = [[each["start_time"] for each in found["chapters"]] for found in (before, after)]
    assert starts[0] == starts[1]
    expected = read_audio(source)[0]
    if end == "opus":  # It is always decoded at 48 kHz.
        assert soundfile.info(target).samplerate == 16000
    else:
        expected = resample_poly(expected, 1, 3)
    assert len(read_audio(target)[0]) == len(expected)
    assert abs(lag(expected, decode(target, 2))) <= 3 * (end == "opus")


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "old", "rate", "new"),
    [
        ("a.mp3", 320, 44100, 320),
        ("b.mp3", 320, 16000, 96),
        ("c.mp3", 48, 16000, 48),
        ("d.mp2", 384, 24000, 128),
    ],
)
def test_the_bit_rate_stays_unless_the_band_gets_much_narrower(
    make, tmp_path, name, old, rate, new
):
    through(make(name, f"-i stereo.wav -b:a {old}k"), tmp_path / name, rate)
    assert int(probe(tmp_path / name)["streams"][0]["bit_rate"]) == 1000 * new


@needs_ffmpeg
@pytest.mark.parametrize("end", ["mkv", "mov"])
def test_a_videos_tracks_stay_in_sync(make, tmp_path, end):
    arguments = "-f lavfi -i testsrc=s=32x32:d=2 -itsoffset 0.3 -i stereo.wav -map 0 -map 1 -map 1"
    arguments += " -filter:a:0 asetpts='PTS+gte(T\\,1)*0.4/TB' -ar:a:1 16000 -c:v mpeg4 -c:a aac"
    source = make(f"rates.{end}", f"{arguments} -timecode 01:02:03:04")
    target = tmp_path / source.name
    assert through(source, target, 16000) == ()
    for track, factor in enumerate([3, 1]):
        before = resample_poly(decode(source, 2, track, on_clock=True), 1, factor)
        after = decode(target, 2, track, on_clock=True)
        for part in (slice(0, 14000), slice(len(before) - 6000, None)):
            assert abs(lag(before[part], after[part])) <= 16
    assert "01:02:03:04" in str(probe(target))


def marks(rate):
    """A recorder's chunks, whose times do not depend on `rate`."""
    high, low = divmod(86_000 * rate, 1 << 32)
    clock = "TIMESTAMP_SAMPLES_SINCE_MIDNIGHT"
    text = f"<FILE_SAMPLE_RATE>{rate}</FILE_SAMPLE_RATE><{clock}_HI>{high}</{clock}_HI>"
    text += f"<{clock}_LO>{low}</{clock}_LO><TIMESTAMP_SAMPLE_RATE>{rate}</TIMESTAMP_SAMPLE_RATE>"
    text += f"<BWF_TIME_REFERENCE_LOW>{low}</BWF_TIME_REFERENCE_LOW>"
    text += f"<BWF_TIME_REFERENCE_HIGH>{high}</BWF_TIME_REFERENCE_HIGH><TAKE>48000</TAKE>"
    cues = (struct.pack("<II4s8xI", n, n * rate // 4, b"data", n * rate // 4) for n in (1, 2))
    loop = struct.pack("<8xI16xII8xII8x", 10**9 // rate, 1, 0, rate // 4, rate // 2)
    region = chunk(b"labl", b"\1\0\0\0ltxt\0") + chunk(b"ltxt", struct.pack("<II12x", 1, rate // 8))
    return (
        chunk(b"bext", bytes(338) + struct.pack("<Q", 86_000 * rate) + bytes(256))
        + chunk(b"iXML", text.encode())
        + chunk(b"cue ", b"\2\0\0\0" + b"".join(cues))
        + chunk(b"smpl", loop)
        + chunk(b"LIST", b"adtl" + region)
    )


def test_time_code_cues_and_loops_keep_their_times(tmp_path):
    source = tmp_path / "in.wav"
    radio = chunk(b"cart", bytes(2048))
    source.write_bytes(wav(bytes(160_000), rate=80000, before=marks(80000) + radio))
    assert "'cart', which counts frames" in through(source, tmp_path / "out.wav", 16000)[0]
    assert (tmp_path / "out.wav").read_bytes() == wav(bytes(32000), before=marks(16000))
    for old, new, rate in [
        ("in.wav", "a.flac", 8000),
        ("a.flac", "b.flac", 16000),
        ("b.flac", "c.ogg", 32000),
        ("c.ogg", "d.mka", 8000),
        ("d.mka", "e.mka", 16000),
    ]:
        through(tmp_path / old, tmp_path / new, rate)
        with open_audio(tmp_path / new) as converted:
            assert converted.tags["time_reference"] == str(86_000 * rate)


def test_aiff_markers_keep_their_times(tmp_path):
    def markers(rate):
        first = struct.pack(">HHI", 2, 1, rate // 4) + b"\2ab\0"
        return chunk(b"MARK", first + struct.pack(">HI", 2, rate // 2) + b"\1c", ">")

    plain = recording(tmp_path / "in.aiff").read_bytes()
    (tmp_path / "in.aiff").write_bytes(chunk(b"FORM", plain[8:] + markers(16000), ">"))
    through(tmp_path / "in.aiff", tmp_path / "out.aiff", 44100)
    assert (tmp_path / "out.aiff").read_bytes().endswith(markers(44100))
    assert soundfile.info(tmp_path / "out.aiff").samplerate == 44100


def test_a_flacs_cue_sheet_and_loop_keep_their_times(tmp_path):
    def blocks(rate):
        sheet = struct.pack(">128xQB258xB", 2 * rate, 0x80 * (rate == 44100), 2)
        sheet += struct.pack(">QB26xBQB3x", rate // 4, 1, 1, rate // 10, 1)
        sheet += struct.pack(">QB27x", rate, 170)
        loop = comments.pack(b"", [b"LOOPSTART=%d" % (rate // 2), b"TITLE=44100"])
        return [(flac.CUESHEET, sheet), (flac.COMMENTS, loop)]

    with open(recording(tmp_path / "in.flac", rate=44100), "rb") as file:
        own, audio = flac.read_blocks(file)[0], file.read()
    stored = (bytes([n]) + len(b).to_bytes(3) + b for n, b in [own, *blocks(44100), (0x81, b"")])
    (tmp_path / "in.flac").write_bytes(b"fLaC" + b"".join(stored) + audio)
    through(tmp_path / "in.flac", tmp_path / "out.flac", 16000)
    with open(tmp_path / "out.flac", "rb") as file:
        assert flac.read_blocks(file)[1:3] == blocks(16000)
