"""Cut-off, damaged and unsuitable inputs."""

import socket
import struct

import numpy as np
import pytest
import soundfile

import unhiss
from tests.files.media import chunk, needs_ffmpeg, pcm16, recording, refused, wav
from unhiss.files import read_audio

ENDS = ["flac", "mp3", "ogg", "opus", "wv", "webm"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The bytes of four seconds in any format."""
    folder = tmp_path_factory.mktemp("whole")
    source = recording(folder / "source.wav", 4, 24000)

    def whole(end):
        unhiss.enhance_file(source, folder / f"made.{end}", reduction_db=0, overwrite=True)
        return (folder / f"made.{end}").read_bytes()

    return whole


@pytest.mark.parametrize("end", ["wav", "aiff", "caf", "au", "w64", "sph", *ENDS])
def test_a_cut_off_recording_yields_what_it_holds(tmp_path, whole, caplog, end):
    data = whole(end)
    (tmp_path / f"whole.{end}").write_bytes(data)
    (tmp_path / f"cut.{end}").write_bytes(data[: len(data) * 7 // 10])
    complete, rate = read_audio(tmp_path / f"whole.{end}")
    assert not caplog.text
    result = unhiss.enhance_file(tmp_path / f"cut.{end}", tmp_path / "out.wav", reduction_db=0)
    assert "cut off" in result.notes[0]
    assert caplog.text.count("cut off") == 1
    held = read_audio(tmp_path / "out.wav")[0]
    assert 1.8 < len(held) / rate < 2.9
    np.testing.assert_allclose(held[:-2000], complete[: len(held) - 2000], atol=1e-4)


@pytest.mark.parametrize("end", [*ENDS, "m4a", "ac3", "eac3"])
def test_damage_in_the_middle_is_an_error(tmp_path, whole, end):
    data, junk = whole(end), np.random.default_rng(0).bytes(2000)
    middle = len(data) // 2
    refused(tmp_path, f"in.{end}", data[:middle] + junk + data[middle + 2000 :], "damaged: ")


@pytest.mark.parametrize("end", ["ac3", "eac3"])
def test_a_bare_stream_may_be_cut_at_both_ends(tmp_path, whole, end):
    data = whole(end)
    (tmp_path / f"in.{end}").write_bytes(data[len(data) // 10 : len(data) * 7 // 10])
    result = unhiss.enhance_file(tmp_path / f"in.{end}", tmp_path / f"out.{end}")
    assert result.seconds == pytest.approx(2.4, abs=0.1)


@needs_ffmpeg
@pytest.mark.parametrize("end", ["avi", "flv"])
def test_a_video_whose_demuxer_would_skip_the_damage(tmp_path, make, end):
    data = make(f"old.{end}", "-f lavfi -i testsrc=d=1.4 -i stereo.wav").read_bytes()
    middle, junk = len(data) // 2, np.random.default_rng(0).bytes(9000)
    refused(tmp_path, f"in.{end}", data[:middle] + junk + data[middle + 9000 :], "breaks off")
    (tmp_path / "cut").write_bytes(data[:middle])
    assert "cut off" in unhiss.enhance_file(tmp_path / "cut", tmp_path / "out.wav").notes[0]


def test_an_mp4_without_its_index_says_so(tmp_path, whole):
    refused(tmp_path, "in.m4a", whole("m4a")[:9000], "cut off, and has lost the index")


@pytest.mark.parametrize("stated", [0, 4000])
def test_a_wav_whose_recorder_crashed_is_read_to_the_end(tmp_path, stated):
    header = wav(bytes(stated))[:44]
    (tmp_path / "in.wav").write_bytes(header + pcm16(9000))
    result = unhiss.enhance_file(tmp_path / "in.wav", tmp_path / "out.wav", reduction_db=0)
    assert "too short a length" in result.notes[0]
    assert (tmp_path / "out.wav").read_bytes() == wav(pcm16(9000))


def test_padding_and_a_missing_pad_byte_are_not_sound(tmp_path):
    unpadded = chunk(b"note", b"odd")[:-1]
    (tmp_path / "in.wav").write_bytes(wav(pcm16(500), before=unpadded) + bytes(5000))
    result = unhiss.enhance_file(tmp_path / "in.wav", tmp_path / "out.wav", reduction_db=0)
    assert result.notes == ()
    assert (tmp_path / "out.wav").read_bytes() == wav(pcm16(500), before=chunk(b"note", b"odd"))


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "the file is empty"),
        (b"plain text\n" * 50, "not a recording"),
        (wav(b"")[:30], "ends before its audio begins"),
        (wav(bytes(90), channels=3, width=2, bits=24), "6 bytes a frame for 3 channels of 24"),
        (wav(bytes(90), rate=4000), "from 8000 to 192000 Hz, not 4000"),
        (wav(bytes(260), channels=65), "from 1 to 64 channels, not 65"),
        (2 * wav(bytes(90)), "second recording"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_input_is_named(tmp_path, data, reason):
    refused(tmp_path, "in.wav", data, reason)


def test_a_nan_is_reported_with_its_place(tmp_path):
    audio = np.zeros(90_000, np.float32)
    audio[80_000] = np.nan
    soundfile.write(tmp_path / "in.wav", audio, 8000, "FLOAT")
    refused(tmp_path, "in.wav", (tmp_path / "in.wav").read_bytes(), r"block at 8\.2 s.*(?i:nan)")


def test_scrambled_headers_give_a_result_or_an_input_error(tmp_path, whole):
    random = np.random.default_rng(0)
    for end in ["wav", "aiff", "m4a", *ENDS]:
        data = whole(end)
        for _ in range(8):
            scrambled = bytearray(data[:6000] if end != "m4a" else data)
            place = random.integers(4, 200) * (-5 if end == "m4a" else 1)
            scrambled[place : place + 2] = random.bytes(2)
            (tmp_path / "in").write_bytes(scrambled)
            try:
                unhiss.enhance_file(tmp_path / "in", tmp_path / "out", overwrite=True)
            except unhiss.InputError as error:
                assert "\n" not in str(error)


@pytest.mark.parametrize("name", ["list.m3u8", "list.ffconcat", "list.mp3"])
def test_a_playlist_leads_nowhere(tmp_path, name):
    other = recording(tmp_path / "other.mp3")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/other.mp3"
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        for text in (hls, "ffconcat version 1.0\nfile {}\n"):
            for entry in (other.name, address):
                (tmp_path / name).write_text(text.format(entry))
                with pytest.raises(unhiss.InputError, match="not a recording"):
                    read_audio(tmp_path / name)
        with pytest.raises(FileNotFoundError):
            read_audio(address)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@needs_ffmpeg
def test_a_reference_movie_does_not_open_the_file_it_names(make, tmp_path):
    movie = make("self.mov", "-i stereo.wav -c:a pcm_s16le").read_bytes()
    (tmp_path / "media.mov").write_bytes(movie)
    alias = bytes(130) + struct.pack(">HH", 1, 1) + bytes(16)
    alias += struct.pack(">HH", 2, 10) + b"/media.mov" + b"\xff\xff\0\0"
    entry = struct.pack(">I4sI", 12 + len(alias), b"alis", 0) + alias
    at = movie.rindex(b"url ") - 4
    grown = bytearray(movie[:at] + entry + movie[at + 12 :])
    for name in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        size = movie.rindex(name) - 4
        struct.pack_into(
            ">I", grown, size, int.from_bytes(movie[size : size + 4]) + len(entry) - 12
        )
    (tmp_path / "reference.mov").write_bytes(grown)
    with pytest.raises(unhiss.InputError, match="no audio"):
        unhiss.enhance_file(tmp_path / "reference.mov", tmp_path / "out.wav")


@pytest.mark.parametrize("name", ["concat:a|b.mp3", "-x %d 'é'\n.flac", "\udcff.flac"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    try:
        recording(tmp_path / f"made.{name.split('.')[-1]}").rename(name)
    except OSError:
        pytest.skip("this file system refuses the name")
    assert unhiss.enhance_file(name, f"out{name}").seconds == 1
    assert len(read_audio(f"out{name}")[0]) == 16000
