"""Headers that misplace the audio or understate its length: all of it is read, or none."""

import io
import struct

import numpy as np
import pytest
import soundfile

import unhiss
from tests.files.media import chunk, needs_ffmpeg, recording, refused, rumble
from unhiss.files import read_audio

MONO = "-i stereo.wav -ar 16000 -ac 1"
ASF_DATA = bytes.fromhex("3626b2758e66cf11")


def patched(data, after, offset, layout, value):
    data = bytearray(data)
    struct.pack_into(layout, data, data.index(after) + offset, value)
    return bytes(data)


def cleaned(folder, data):
    (folder / "in").write_bytes(data)
    notes = unhiss.enhance_file(folder / "in", folder / "out.wav", reduction_db=0).notes
    return read_audio(folder / "out.wav")[0], " ".join(notes)


@pytest.mark.parametrize("has_checksum", [True, False])
@pytest.mark.parametrize(("stated", "subtype"), [(1, "S8"), (1600, "16"), (79_999, "24")])
def test_a_flac_is_read_past_its_stated_length(tmp_path, stated, subtype, has_checksum):
    source = recording(tmp_path / "whole.flac", 5, channels=2, subtype=f"PCM_{subtype}")
    data = patched(source.read_bytes(), b"fLaC", 22, ">I", stated)
    audio, notes = cleaned(tmp_path, data if has_checksum else data[:26] + bytes(16) + data[42:])
    np.testing.assert_array_equal(audio, soundfile.read(source)[0])
    assert "too short a length" in notes


def test_a_sound_flac_with_no_checksum_gets_no_warning(tmp_path):
    data = recording(tmp_path / "whole.flac").read_bytes()
    audio, notes = cleaned(tmp_path, data[:26] + bytes(16) + data[42:])
    assert (len(audio), notes) == (16000, "")


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "codec", "field"),
    [
        ("short.aiff", "pcm_s16be", (b"SSND", 4, ">I", 3208)),
        ("short.aiff", "pcm_s16be", (b"COMM", 10, ">I", 1600)),
        ("short.wav", "pcm_s16le -rf64 always", (b"ds64", 16, "<Q", 3200)),
        ("short.wav", "adpcm_ima_wav", (b"data", 4, "<I", 0)),
        ("short.wav", "adpcm_ms", (b"fact", 8, "<I", 1600)),
        ("short.au", "pcm_s16be", (b".snd", 8, ">I", 3200)),
        ("short.wv", "wavpack", (b"wvpk", 12, "<I", 1600)),
        ("short.mp3", "mp3", (b"Info", 8, ">I", 10)),
        ("short.avi", "pcm_s16le", (b"RIFF", 4, "<I", 20000)),
        ("short.mka", "flac", (b"fLaC", 22, ">I", 1600)),
    ],
)
def test_other_short_lengths_are_read_past(make, tmp_path, name, codec, field):
    source = make(name, f"{MONO} -c:a {codec}")
    audio, _ = cleaned(tmp_path, patched(source.read_bytes(), *field))
    assert len(audio) >= 22448


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "codec", "field", "reason"),
    [
        ("short.wav", "adpcm_ms", (b"data", 4, "<I", 2048), "too short a length"),
        ("short.wav", "mp3", (b"data", 4, "<I", 1080), "too short a length"),
        ("short.aifc", "adpcm_ima_qt", (b"SSND", 4, ">I", 3408), "too short a length"),
        ("short.caf", "pcm_s16be", (b"data", 4, ">Q", 3204), "but more follows"),
        ("short.w64", "pcm_s16le", (b"data", 16, "<Q", 3224), "but more follows"),
        ("short.wma", "wmav2", (ASF_DATA, 16, "<Q", 6450), "but more follows"),
        ("far.aiff", "pcm_s16be", (b"SSND", 8, ">I", 1 << 30), "past the end of the file"),
        ("far.aifc", "adpcm_ima_qt", (b"SSND", 8, ">I", 1 << 30), "past the end of the file"),
        ("far.aiff", "pcm_s16be", (b"SSND", 8, ">I", 1000), "1000 bytes in, where it does not fit"),
        ("far.au", "pcm_s16be", (b".snd", 4, ">I", 1 << 20), "header cannot be read"),
    ],
)
def test_audio_that_cannot_be_reached_is_an_error(make, tmp_path, name, codec, field, reason):
    data = make(name, f"{MONO} -c:a {codec}").read_bytes()
    refused(tmp_path, name, patched(data, *field), reason)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_a_wave64s_padding_is_not_stated_as_sound(tmp_path, subtype):
    source = recording(tmp_path / "in.wav", 16001 / 16000, subtype=subtype)
    unhiss.enhance_file(source, tmp_path / "out.w64")
    audio, notes = cleaned(tmp_path, (tmp_path / "out.w64").read_bytes())
    assert (len(audio), notes) == (16001, "")


def test_a_sphere_header_longer_than_the_file(tmp_path):
    data = recording(tmp_path / "in.sph", format="NIST").read_bytes()
    refused(tmp_path, "in.sph", data.replace(b"   1024", b"9991024"), "ends before its audio")


def test_an_aiff_with_a_true_offset_is_read_from_there(tmp_path):
    file = io.BytesIO()
    soundfile.write(file, rumble(3000), 16000, format="AIFF")
    head, sound = file.getvalue()[8:].split(b"SSND")
    sound = struct.pack(">II", 100, 0) + b"x" * 100 + sound[12:]
    audio, notes = cleaned(tmp_path, chunk(b"FORM", head + chunk(b"SSND", sound, ">"), ">"))
    np.testing.assert_allclose(audio, rumble(3000), atol=2**-15)
    assert not notes


@needs_ffmpeg
@pytest.mark.parametrize("end", ["aiff", "flac", "caf", "w64", "m4a", "wma", "flv"])
def test_a_second_recording_is_not_left_out_in_silence(make, tmp_path, end):
    data = make(f"twice.{end}", "-i stereo.wav -ar 44100").read_bytes()
    refused(tmp_path, f"in.{end}", 2 * data, "second recording")


@pytest.mark.parametrize(
    ("end", "tail"),
    [
        ("caf", b"free" + (3000).to_bytes(8) + b"x" * 3000),
        ("w64", b"junk" + bytes.fromhex("f3acd3118cd100c04f8edb8a c00b000000000000") + b"x" * 2984),
        ("wma", bytes(3000)),
    ],
    ids=["caf", "w64", "wma"],
)
def test_what_may_follow_the_sound_is_no_damage(tmp_path, end, tail):
    unhiss.enhance_file(recording(tmp_path / "in.wav"), tmp_path / f"made.{end}")
    audio, notes = cleaned(tmp_path, (tmp_path / f"made.{end}").read_bytes() + tail)
    assert (len(audio), notes) == (len(read_audio(tmp_path / f"made.{end}")[0]), "")


def id3_frame(version, name, body):
    if version == 2:
        return name[:3] + len(body).to_bytes(3) + body
    size = bytes([0, 0, *divmod(len(body), 128)]) if version == 4 else len(body).to_bytes(4)
    return name + size + bytes(2) + body


@pytest.mark.parametrize("padding", [0, 100])
@pytest.mark.parametrize("covered", [0, 10, 2000])
@pytest.mark.parametrize(
    ("version", "flags", "extended"),
    [
        *[(version, 0, b"") for version in (2, 3, 4)],
        (3, 0x80, b""),
        (3, 0x40, b"\0\0\0\6" + bytes(6)),
        (4, 0x40, b"\0\0\0\6\1\0"),
    ],
    ids=["v2.2", "v2.3", "v2.4", "unsynchronised", "v2.3 extended", "v2.4 extended"],
)
def test_an_id3_size_that_covers_audio_is_named(
    tmp_path, version, flags, extended, padding, covered
):
    audio = recording(tmp_path / "plain.mp3", 3).read_bytes()
    # Audio inside a frame of the tag is none of the recording's.
    frames = extended + id3_frame(version, b"GEOB", audio[:500]) + bytes(padding)
    if flags & 0x80:
        frames = frames.replace(b"\xff", b"\xff\0")
    header = b"ID3" + bytes([version, 0, flags, 0, 0, *divmod(len(frames) + covered, 128)])
    notes = cleaned(tmp_path, header + frames + audio)[1]
    assert ("covers the start of the audio" in notes) == bool(covered)
    assert "ID3 frame GEO" in notes


LONG = "-stream_loop 2 -i stereo.wav"
FILM = f"{LONG} -f lavfi -i testsrc=s=32x32:d=4 -map 0 -map 1 -c:v mpeg4"


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "arguments", "table", "offset"),
    [
        ("index.m4a", LONG, b"stsz", 12),
        ("index.m4a", f"{LONG} -c:a alac", b"stsc", 16),
        ("index.mp4", FILM, b"stsz", 12),
        ("index.mov", f"{LONG} -c:a pcm_s16le", b"stsc", 16),
    ],
)
def test_an_mp4_index_that_ends_early_is_an_error(make, tmp_path, name, arguments, table, offset):
    data = bytearray(make(name, arguments).read_bytes())
    at = data.index(table, data.rindex(b"moov")) + offset
    struct.pack_into(">I", data, at, int.from_bytes(data[at : at + 4]) // 2)
    refused(tmp_path, name, data, "its index ends at")


@needs_ffmpeg
@pytest.mark.parametrize("codec", ["aac", "alac", "pcm_s16le"])
@pytest.mark.parametrize("start", [0, 48000])
def test_an_edit_list_that_leaves_packets_out_is_no_damage(make, tmp_path, codec, start):
    data = bytearray(make("edited.mov", f"{LONG} -c:a {codec} -movie_timescale 1000").read_bytes())
    struct.pack_into(">II", data, data.rindex(b"elst") + 12, 2000, start)
    audio, notes = cleaned(tmp_path, data)
    packet = 4096 if codec == "alac" else 1024  # Older FFmpeg keeps the ones at the cuts whole.
    assert (len(audio), notes) == (pytest.approx(96000, abs=packet), "")
