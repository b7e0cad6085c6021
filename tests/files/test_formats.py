"""Each format comes back as it was. `reduction_db=0` leaves only the plumbing to judge."""

import base64
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile

import unhiss
from tests.files.media import decode, facts, ffmpeg, lag, needs_ffmpeg, probe, recording, snr
from unhiss.files import open_audio, read_audio
from unhiss.files.formats.boxes import box, children
from unhiss.files.tags import comments

pytestmark = needs_ffmpeg

TAGGED = "-i stereo.wav -i tags.txt -map_metadata 1"
COVERED = "-i stereo.wav -i tags.txt -i cover.png -map_metadata 1 -map 0 -map 2 -c:v copy"
COVERED += " -disposition:v attached_pic"
VIDEO = "-f lavfi -i testsrc=s=64x48:d=1.4 {} -i stereo.wav -i words.srt -i tags.txt"
VIDEO += " -map_metadata 3 -map_chapters 3 -map 0 -map 1 -pix_fmt yuv420p"
FILM = VIDEO.format("")
LOSSLESS = 100  # dB

AUDIO = {
    "constant.mp3": (f"{COVERED} -b:a 160k", 15),
    "variable.mp3": (f"{COVERED} -q:a 4 -ar 22050 -ac 1", 12),
    "bare.mp3": ("-i stereo.wav -write_xing 0", 15),
    "aac.m4a": (COVERED, 15),
    "alac.m4a": (f"{COVERED} -c:a alac", LOSSLESS),
    "vorbis.ogg": (f"{TAGGED} -c:a libvorbis -q:a 6", 15),
    "six.ogg": ("-i six.wav -c:a libvorbis", 12),
    "speech.opus": (f"{TAGGED} -ar 16000 -ac 1", 12),
    "six.opus": ("-i six.wav", 8),
    "deep.wv": (TAGGED, LOSSLESS),
    "float.wv": (f"{TAGGED} -sample_fmt fltp", LOSSLESS),
    "cover.flac": (COVERED, LOSSLESS),
    "float.aiff": (f"{TAGGED} -c:a pcm_f32be -write_id3v2 1", LOSSLESS),
    "phone.wav": (f"{TAGGED} -c:a gsm_ms -ar 8000 -ac 1", 5),
    "android.m4a": (f"{TAGGED} -c:a flac -strict -2 -f mp4", LOSSLESS),
    "stream.aac": ("-i stereo.wav", 15),
    "six.ac3": ("-i six.wav", 15),
    "core.caf": (f"{TAGGED} -c:a pcm_s24be", LOSSLESS),
}
VIDEOS = {
    "two.mp4": f"{FILM} -map 1 -map 2 -c:s mov_text -metadata:s:a:1 language=deu",
    "late.mp4": VIDEO.format("-itsoffset 0.3") + " -movflags +faststart",
    "camera.mov": f"{FILM} -timecode 01:02:03:04 -c:a pcm_s24le -aspect 2",
    "three.mkv": f"{FILM} -map 1 -map 1 -map 2 -c:a:0 aac -c:a:1 libvorbis -c:a:2 flac"
    " -attach words.srt -metadata:s:t mimetype=text/plain -aspect 2",
    "browser.webm": f"{FILM} -c:v libx264 -c:a libopus -f matroska -live 1",
    "tape.avi": "-f lavfi -i testsrc=s=64x48:d=1.4 -i stereo.wav -map 0 -map 1 -map 1"
    " -c:a:0 ac3 -c:a:1 mp3",
    "opus.webm": f"{FILM} -map 2 -c:v libvpx -c:a libopus",
}


def through(source, target):
    return unhiss.enhance_file(source, target, reduction_db=0).notes


def audio_streams(found):
    return [stream for stream in found["streams"] if stream["codec_type"] == "audio"]


@pytest.mark.parametrize("name", AUDIO)
def test_audio_keeps_its_format_length_alignment_and_metadata(make, tmp_path, name):
    arguments, least_snr = AUDIO[name]
    source, target = make(name, arguments), tmp_path / name
    assert through(source, target) == ()
    found = probe(source)
    assert facts(probe(target)) == facts(found)
    before, after = (decode(path, found["streams"][0]["channels"]) for path in (source, target))
    assert after.shape == before.shape
    if name.startswith("six"):  # Lossy codecs low-pass the LFE.
        before, after = np.delete(before, 3, 1), np.delete(after, 3, 1)
    assert snr(before, after) > least_snr
    spread = 0.3 if "variable" in name else 0.15  # LAME's average is a target that it may not need.
    assert target.stat().st_size == pytest.approx(source.stat().st_size, rel=spread)


@pytest.mark.parametrize("name", VIDEOS)
def test_video_is_untouched_and_every_track_stays_in_sync(make, tmp_path, name):
    source, target = make(name, VIDEOS[name]), tmp_path / name
    assert through(source, target) == ()
    found = probe(source)
    assert facts(probe(target)) == facts(found)
    copied = "-copyts -i {} -map 0:v -map 0:s? -c copy -f framecrc -"
    before, after = (ffmpeg(copied.format(path)).splitlines() for path in (source, target))
    subtitle_header = b"#extradata 1"  # The muxer appends the bit rate to it.
    assert [
        a for a, b in zip(after, before, strict=True) if a != b and subtitle_header not in a
    ] == []
    for track in range(len(audio_streams(found))):
        before, after = (decode(path, 2, track, on_clock=True) for path in (source, target))
        assert abs(lag(before, after)) <= 48  # Matroska's clock ticks in milliseconds.
        assert abs(len(after) - len(before)) <= 48


def test_every_track_of_a_video_is_cleaned(make, tmp_path):
    source = make("tracks.mkv", f"{FILM} -map 1 -c:a flac")
    unhiss.enhance_file(source, tmp_path / "out.mkv")
    expected = unhiss.enhance(decode(source, 2).copy(), 48000)
    for track in (0, 1):
        assert np.abs(decode(tmp_path / "out.mkv", 2, track) - expected).max() < 1e-6


def test_a_gap_in_a_screen_recording_stays_where_it_was(make, tmp_path):
    source = make("gap.mkv", f"{FILM} -af asetpts='PTS+gte(T\\,0.7)*0.4/TB' -c:a aac")
    through(source, tmp_path / "out.mkv")
    before, after = (decode(path, 2, on_clock=True) for path in (source, tmp_path / "out.mkv"))
    assert len(before) > 1.75 * 48000
    assert abs(lag(before[:30000], after[:30000])) <= 48
    assert abs(lag(before[56000:], after[56000:])) <= 48
    assert "gaps" in through(source, tmp_path / "out.wav")[-1]


def test_a_phone_video_keeps_its_rotation_and_its_index_in_front(make, tmp_path):
    upright = make("upright.mp4", f"{FILM} -movflags +faststart").read_bytes()
    one, w = 0x10000, 0x40000000
    identity = struct.pack(">9i", one, 0, 0, 0, one, 0, 0, 0, w)
    at = upright.index(identity, upright.index(b"tkhd"))
    turned = struct.pack(">9i", 0, one, 0, -one, 0, 0, 0, 0, w)
    source, target = tmp_path / "in.mp4", tmp_path / "out.mp4"
    source.write_bytes(upright[:at] + turned + upright[at + 36 :])
    through(source, target)
    assert probe(target)["streams"][0]["side_data_list"][0]["rotation"] == -90
    names = [name for name, _ in children(target.read_bytes())]
    assert names.index(b"moov") < names.index(b"mdat")


@pytest.mark.parametrize(("delay", "is_kept"), [(2112, True), (1024, True), (576, False)])
def test_m4a_keeps_free_form_tags_and_the_delay_if_it_still_holds(make, tmp_path, delay, is_kept):
    def free_form(name, value):
        parts = [(b"mean", b"com.apple.iTunes"), (b"name", name), (b"data", bytes(4) + value)]
        flags = [bytes(4), bytes(4), b"\0\0\0\1"]
        return box(b"----", b"".join(box(n, f + v) for (n, v), f in zip(parts, flags, strict=True)))

    plain = children(make("plain.m4a", "-i stereo.wav -use_editlist 0").read_bytes())
    length = 68024 - delay
    items = free_form(b"MusicBrainz Track Id", b"abc")
    items += free_form(b"iTunSMPB", b" 00000000 %08X 00000000 %016X" % (delay, length))
    handler = box(b"hdlr", bytes(8) + b"mdirappl" + bytes(9))
    index = b"".join(box(*part) for part in children(plain[-1][1]) if part[0] != b"udta")
    index += box(b"udta", box(b"meta", bytes(4) + handler + box(b"ilst", items)))
    source, target = tmp_path / "in.m4a", tmp_path / "out.m4a"
    source.write_bytes(b"".join(box(*part) for part in plain[:-1]) + box(b"moov", index))
    through(source, target)
    tags = probe(target)["format"]["tags"]
    assert tags["MusicBrainz Track Id"] == "abc"
    assert ("iTunSMPB" in tags) == is_kept
    assert len(read_audio(target)[0]) == length
    before, after = decode(source, 2), decode(target, 2)
    assert lag(before, after) == 0
    assert len(after) == len(before) or not is_kept


def test_mp3_keeps_its_tags_byte_for_byte(make, tmp_path):
    audio = make("untagged.mp3", "-i stereo.wav -id3v2_version 0").read_bytes()
    rating = b"POPM\0\0\0\3\0\0a\0\xc4"
    leading, trailing = b"ID3\3\0\0\0\0\0\x0d" + rating, b"TAGold title".ljust(128, b"\0")
    source, target = tmp_path / "in.mp3", tmp_path / "out.mp3"
    source.write_bytes(leading + audio + trailing)
    assert through(source, target) == ()
    assert target.read_bytes().startswith(leading + b"\xff")
    assert target.read_bytes().endswith(trailing)
    assert "POPM" in through(source, tmp_path / "out.flac")[0]


@pytest.mark.parametrize("frames", [1, 47, 48, 1152, 1199, 60_000, 70_001])
def test_a_constant_bit_rate_mp3_ends_on_the_exact_frame(tmp_path, frames):
    source = recording(tmp_path / "in.wav", frames / 44100, 44100, 2)
    through(source, tmp_path / "out.mp3")
    assert len(decode(tmp_path / "out.mp3", 2)) == frames
    if frames > 1000:
        assert snr(decode(source, 2)[-500:], decode(tmp_path / "out.mp3", 2)[-500:]) > 15


def test_joined_mp3s_are_read_to_the_end(make, tmp_path):
    part = make("part.mp3", f"{COVERED} -write_xing 0 -write_id3v1 1")
    (tmp_path / "joined.mp3").write_bytes(3 * part.read_bytes())
    assert len(read_audio(tmp_path / "joined.mp3")[0]) == 3 * len(read_audio(part)[0])


def test_ogg_keeps_repeated_tags_and_a_picture_of_several_pages(make, tmp_path):
    picture = comments.PICTURE + base64.b64encode(np.random.default_rng(0).bytes(150_000))
    entries = [b"ARTIST=One", b"ARTIST=Two", picture]
    plain = recording(tmp_path / "in.flac").read_bytes()
    block = comments.pack(b"", entries)
    (tmp_path / "in.flac").write_bytes(
        plain[:42] + b"\4" + len(block).to_bytes(3) + block + plain[42:]
    )
    for source, target in [("in.flac", "first.ogg"), ("first.ogg", "second.ogg")]:
        through(tmp_path / source, tmp_path / target)
    assert probe(tmp_path / "second.ogg")["streams"][0]["tags"]["ARTIST"] == "One;Two"
    assert soundfile.info(tmp_path / "second.ogg").frames == 16000  # libogg checks every CRC.
    through(tmp_path / "second.ogg", tmp_path / "back.flac")
    assert (
        base64.b64decode(picture[len(comments.PICTURE) :]) in (tmp_path / "back.flac").read_bytes()
    )


def test_a_tag_that_is_not_utf_8_survives(make, tmp_path):
    data = make("latin.mka", "-i stereo.wav -c:a flac -metadata title=cafe").read_bytes()
    (tmp_path / "in.mka").write_bytes(data.replace(b"cafe", b"caf\xe9"))
    for name in ("out.mka", "out.flac", "out.wav"):
        through(tmp_path / "in.mka", tmp_path / name)
        assert b"caf\xe9" in (tmp_path / name).read_bytes()


def test_opus_keeps_the_rate_that_it_was_made_from(make, tmp_path):
    through(make("narrow.opus", "-i stereo.wav -ar 16000"), tmp_path / "out.opus")
    assert soundfile.info(tmp_path / "out.opus").samplerate == 16000


@pytest.mark.parametrize(
    ("end", "codec"),
    [
        *[("wav", "pcm_s16le"), ("aiff", "pcm_s16be"), ("flac", "flac")],
        *[("ogg", "vorbis"), ("OPUS", "opus"), ("m4a", "aac")],
    ],
)
def test_another_extension_converts_with_tags_cover_and_chapters(make, tmp_path, end, codec):
    source, target = make("from.mp3", COVERED), tmp_path / f"out.{end}"
    assert through(source, target) == ()
    found = probe(target)
    assert audio_streams(found)[0]["codec_name"] == codec
    assert [each["tags"]["title"] for each in found["chapters"]] == ["One", "Two"]
    assert "png" in [stream["codec_name"] for stream in found["streams"]]
    with open_audio(target) as converted:
        assert converted.tags["title"] == "Tïtle <b>&"
    before, after = read_audio(source)[0], read_audio(target)[0]
    assert after.shape == before.shape
    assert snr(before, after) > 10


def test_what_a_conversion_cannot_keep_is_named(make, tmp_path):
    notes = " ".join(through(make("lose.mp4", VIDEOS["two.mp4"]), tmp_path / "out.wv"))
    for loss in ("tracks after the first", "1 video stream", "1 subtitle stream", "2 chapters"):
        assert loss in notes
    odd = recording(tmp_path / "odd.wav", rate=44100, subtype="FLOAT")
    assert "44100 Hz as 48000 Hz" in through(odd, tmp_path / "out.opus")[0]
    assert "32-bit float samples are stored in 24" in through(odd, tmp_path / "out.flac")[0]
    soundfile.write(odd, np.full(4000, 1.5), 8000, "FLOAT")
    assert "past full scale" in " ".join(through(odd, tmp_path / "loud.flac"))


def test_an_audio_extension_leaves_the_picture_out(make, tmp_path):
    notes = through(make("film.mkv", f"{FILM} -c:a flac"), tmp_path / "out.mka")
    assert notes == ("not kept: 1 video stream",)
    assert [each["codec_name"] for each in probe(tmp_path / "out.mka")["streams"]] == ["flac"]


def test_a_video_trimmed_without_encoding_stays_in_sync(make, tmp_path):
    whole = make("whole.mp4", FILM)
    for start in ("0.03", "0.5"):
        source = make(f"from{start}.mp4", f"-ss {start} -i {whole} -c copy")
        through(source, target := tmp_path / f"{start}.mp4")
        before, after = (decode(path, 2, on_clock=True) for path in (source, target))
        assert lag(before, after) == 0
        assert len(read_audio(target)[0]) == len(read_audio(source)[0])


def test_a_container_that_cannot_hold_the_picture_is_refused(make, tmp_path):
    with pytest.raises(unhiss.InputError, match="cannot hold this recording's picture"):
        through(make("h264.mp4", FILM), tmp_path / "out.webm")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["same.ogg", "same.mkv", "same.m4a"])
def test_every_run_gives_the_same_bytes(make, tmp_path, name):
    source = make(name, TAGGED)
    outputs = [tmp_path / run / name for run in "ab"]
    for output in outputs:
        unhiss.enhance_file(source, output)
    assert outputs[0].read_bytes() == outputs[1].read_bytes()


COLLECTION = Path(__file__).parents[3] / "shared" / "data" / "formats"


@pytest.mark.skipif(not COLLECTION.is_dir(), reason="needs the collection of real files")
def test_real_files_come_back_with_their_length_and_tags(tmp_path):
    summary = unhiss.enhance_files(COLLECTION, tmp_path, preset="paper", reduction_db=0)
    refused = ("1234Hz", "no-data", "incomplete", "inconsistent")
    assert [any(word in each.source for word in refused) for each in summary.failed] == [True] * 4
    for target in tmp_path.rglob("*.*"):
        source = COLLECTION / target.relative_to(tmp_path)
        with open_audio(source) as before, open_audio(target) as after:
            assert (after.kind, after.rate, after.tags) == (before.kind, before.rate, before.tags)
            assert after.description.pictures == before.description.pictures
        np.testing.assert_allclose(read_audio(target)[0], read_audio(source)[0], atol=1e-3)
