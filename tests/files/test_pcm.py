"""WAV, AIFF and FLAC, which need no ffmpeg to check."""

import io
import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile

import unhiss
from tests.files.media import chunk, pcm16, recording, rumble, wav
from unhiss.files import RawFormat, open_audio, read_audio
from unhiss.files.formats.pcm import Pcm
from unhiss.files.wave import writer

FORMATS = [
    *[("WAV", each) for each in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")],
    *[("WAV", "ULAW"), ("WAV", "ALAW"), ("WAVEX", "PCM_24"), ("RF64", "PCM_16")],
    *[("AIFF", each) for each in ("PCM_S8", "PCM_16", "PCM_24", "FLOAT", "ULAW")],
    *[("FLAC", each) for each in ("PCM_S8", "PCM_16", "PCM_24")],
    ("NIST", "PCM_16"),
]


@pytest.mark.parametrize(("format", "subtype"), FORMATS)
def test_a_file_gets_what_an_array_gets_in_its_own_format(tmp_path, format, subtype):
    source = recording(tmp_path / "in", 2.5, 16000, 2, format=format, subtype=subtype)
    audio = soundfile.read(source)[0]
    np.testing.assert_allclose(read_audio(source)[0], audio, atol=1e-7)
    assert unhiss.enhance_file(source, tmp_path / "out").notes == ()
    info = soundfile.info(tmp_path / "out")
    assert (info.format, info.subtype, info.samplerate) == (format, subtype, 16000)
    step = 2**-7 if subtype.endswith(("8", "LAW")) else 2**-15 if "16" in subtype else 2**-20
    expected = unhiss.enhance(audio, 16000)
    np.testing.assert_allclose(soundfile.read(tmp_path / "out")[0], expected, atol=0.51 * step * 2)
    unhiss.enhance_file(source, tmp_path / "same", reduction_db=0)
    np.testing.assert_array_equal(soundfile.read(tmp_path / "same")[0], audio)


@pytest.mark.parametrize(("width", "bits"), [(1, 5), (2, 12), (3, 20), (4, 24), (5, 36), (7, 53)])
def test_odd_depths_keep_their_unused_bits_clear(tmp_path, width, bits):
    values = [int(x * 2 ** (bits - 1)) << 8 * width - bits for x in rumble(3000)[:, 0].tolist()]
    offset = 128 * (width == 1)
    data = b"".join((x + offset).to_bytes(width, "little", signed=width > 1) for x in values)
    source = tmp_path / "in.wav"
    source.write_bytes(wav(data, width=width, bits=bits))
    np.testing.assert_allclose(read_audio(source)[0][:, 0], np.divide(values, 2 ** (8 * width - 1)))
    unhiss.enhance_file(source, tmp_path / "same.wav", reduction_db=0)
    assert (tmp_path / "same.wav").read_bytes() == source.read_bytes()
    unhiss.enhance_file(source, tmp_path / "out.wav")
    cleaned = (tmp_path / "out.wav").read_bytes()[44:]
    assert cleaned != data
    assert not any(byte % 2 ** (8 * width - bits) for byte in cleaned[::width])


@pytest.mark.parametrize("top", [0xFF, 0], ids=["signed", "zero"])
@pytest.mark.parametrize("is_piped", [False, True])
def test_arecords_24_bits_are_the_low_three_bytes(tmp_path, top, is_piped):
    values = np.rint(np.pad(rumble(3000, 2), ((500, 0), (0, 0))) * 2**23).astype("<i4")
    data = wav(
        (values.view("<u4") & (top << 24 | 0xFFFFFF)).tobytes(), channels=2, width=4, bits=24
    )
    (tmp_path / "in.wav").write_bytes(data)
    for name in ("out.wav", "out.flac"):
        source = io.BytesIO(data) if is_piped else tmp_path / "in.wav"
        assert unhiss.enhance_file(source, tmp_path / name, reduction_db=0).notes == ()
    np.testing.assert_array_equal(soundfile.read(tmp_path / "out.flac")[0] * 2**23, values)
    assert (tmp_path / "out.wav").read_bytes().endswith(values.tobytes())


def test_24_bits_in_the_top_three_bytes_are_refused_in_a_pipe():
    data = wav((np.arange(-99, 99, dtype="<i4") << 20).tobytes(), width=4, bits=24)
    with pytest.raises(unhiss.InputError, match="S24_LE, and these are not"):
        unhiss.enhance_file(io.BytesIO(data), io.BytesIO())


@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.parametrize("end", ["wav", "aiff", "flac", "ogg", "m4a", "mp3", "aac", "ac3", "m2ts"])
def test_a_rate_is_refused_for_what_has_a_header(tmp_path, end, is_piped):
    path = tmp_path / f"in.{end}"
    unhiss.enhance_file(recording(tmp_path / "made.wav", 0.5, 48000), path)
    source = io.BytesIO(path.read_bytes()) if is_piped else path
    with pytest.raises(unhiss.InputError, match=r"has a header: .* --output-rate"):
        unhiss.enhance_file(source, tmp_path / "out.wav", raw=RawFormat(16000))
    assert not (tmp_path / "out.wav").exists()
    source = io.BytesIO(path.read_bytes()) if is_piped else path
    assert unhiss.enhance_file(source, tmp_path / "out.wav").seconds == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("start", [b"", b"\xff\xfb\x90", b"\xff\xf1\x50", b"\x0b\x77\0\0\0\x40"])
@pytest.mark.parametrize("frames", [3, 40_000])
def test_raw_samples_may_start_like_a_frame_of_mp3_aac_or_ac3(start, frames):
    data, output = start + pcm16(frames)[len(start) :], io.BytesIO()
    unhiss.enhance_file(io.BytesIO(data), output, raw=RawFormat(16000), reduction_db=0)
    assert output.getvalue() == data


@pytest.mark.parametrize("width", [1, 2, 3, 4, 8])
def test_integers_saturate(width):
    pcm = Pcm("pcm", width, 8 * width)
    back = pcm.unpack(pcm.pack(np.array([[1.0], [7.0], [-7.0]], np.float32)), 1)
    np.testing.assert_allclose(back[:, 0], [1, 1, -1], atol=2**-7)


def test_a_recorders_chunks_stay_in_place_and_stale_peaks_go(tmp_path):
    before = chunk(b"bext", bytes(338) + struct.pack("<Q", 172_800_000) + bytes(257))
    before += chunk(b"iXML", b"<BWFXML/>")
    after = chunk(b"cue ", struct.pack("<III4sIII", 1, 1, 50, b"data", 0, 0, 50))
    source = tmp_path / "in.wav"
    source.write_bytes(wav(pcm16(999), before=before + chunk(b"PEAK", bytes(16)), after=after))
    assert unhiss.enhance_file(source, tmp_path / "out.wav", reduction_db=0).notes == ()
    assert (tmp_path / "out.wav").read_bytes() == wav(pcm16(999), before=before, after=after)
    assert "iXML" in unhiss.enhance_file(source, tmp_path / "out.flac").notes[0]
    with open_audio(tmp_path / "out.flac") as converted:
        assert converted.tags["time_reference"] == "172800000"


@pytest.mark.parametrize("known", [True, False])
def test_a_wav_past_the_limit_becomes_rf64(tmp_path, monkeypatch, known):
    monkeypatch.setattr(writer, "LARGEST", 10_000)
    (tmp_path / "in.wav").write_bytes(wav(pcm16(8000)))
    source = tmp_path / "in.wav" if known else io.BytesIO(pcm16(8000))
    raw = None if known else RawFormat(16000)
    unhiss.enhance_file(source, tmp_path / "out.wav", raw=raw, reduction_db=0)
    assert soundfile.info(tmp_path / "out.wav").format == "RF64"
    assert soundfile.read(tmp_path / "out.wav", dtype="int16")[0].tobytes() == pcm16(8000)
    with pytest.raises(unhiss.InputError, match="cannot pass 4 GiB"):
        unhiss.enhance_file(tmp_path / "in.wav", tmp_path / "out.aiff")


def test_content_decides_the_type(tmp_path):
    source = recording(tmp_path / "really flac.MP3", format="FLAC")
    np.testing.assert_array_equal(read_audio(source)[0][:, 0], soundfile.read(source)[0])
    unhiss.enhance_file(source, tmp_path / "out.WAV")
    assert soundfile.info(tmp_path / "out.WAV").format == "WAV"


@pytest.mark.parametrize("frames", [0, 1, 100])
def test_very_short_files_keep_their_length(tmp_path, frames):
    (tmp_path / "in.wav").write_bytes(wav(pcm16(100)[: 2 * frames]))
    unhiss.enhance_file(tmp_path / "in.wav", tmp_path / "out.wav")
    assert soundfile.info(tmp_path / "out.wav").frames == frames


def test_output_and_residual_add_up_to_the_input(tmp_path):
    source = recording(tmp_path / "in.wav", 5, channels=2, subtype="FLOAT")
    unhiss.enhance_file(source, tmp_path / "out.wav", residual=tmp_path / "noise.wav")
    whole, kept, removed = (read_audio(tmp_path / f"{n}.wav")[0] for n in ("in", "out", "noise"))
    np.testing.assert_allclose(kept + removed, whole, atol=1e-6)
    assert removed.std() > kept.std()


def test_linked_channels_keep_their_ratio(tmp_path):
    left = rumble(16000)
    soundfile.write(tmp_path / "in.wav", np.hstack([left, rumble(16000, seed=1)]), 16000, "FLOAT")
    unhiss.enhance_file(tmp_path / "in.wav", tmp_path / "out.wav", link_channels=True)
    expected = unhiss.enhance(read_audio(tmp_path / "in.wav")[0], 16000, link_channels=True)
    np.testing.assert_allclose(read_audio(tmp_path / "out.wav")[0], expected, atol=1e-6)


@pytest.mark.parametrize("end", ["wav", "flac"])
@pytest.mark.parametrize("preset", ["studio", "learned"])
def test_memory_does_not_grow_with_the_length(tmp_path, end, preset):
    peaks = []
    # The first run loads the kernels. The others end at the same point of one of `studio`'s pieces.
    for seconds in (1, 24, 216):
        source = recording(tmp_path / f"{seconds}.{end}", seconds, 8000)
        tracemalloc.start()
        unhiss.enhance_file(source, tmp_path / f"out{seconds}.{end}", preset=preset, jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 1.5e6  # The audio alone would add 6.1 MB.


def test_wav_and_flac_load_no_ffmpeg(tmp_path):
    recording(tmp_path / "in.wav")
    recording(tmp_path / "in.flac")
    script = """import sys, unhiss
unhiss.enhance_file("in.wav", "out.wav")
assert "soundfile" not in sys.modules
unhiss.enhance_file("in.flac", "out.flac")
assert "av" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
