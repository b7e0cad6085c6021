"""Every container and codec in docs/files.md, in stereo, as ffmpeg decodes it before and after."""

import shlex

import av
import numpy as np
import pytest

import unhiss
from tests.files.media import decode, ffmpeg, lag, needs_ffmpeg, recording, snr

pytestmark = needs_ffmpeg

# A common setting at 44.1 kHz, and another at 48 kHz.
CODECS = {
    "mp3": ("libmp3lame -b:a 128k", "libmp3lame -b:a 320k"),
    "vbr": ("libmp3lame -q:a 0", "libmp3lame -q:a 5"),
    "aac": ("aac -b:a 128k", "aac -b:a 256k"),
    "opus": ("libopus -b:a 96k -ar 48000", "libopus -b:a 256k"),
    "vorbis": ("libvorbis -q:a 5", "libvorbis -q:a 10"),
    "ac3": ("ac3 -b:a 192k", "ac3 -b:a 640k"),
    "eac3": ("eac3 -b:a 256k", "eac3 -b:a 640k"),
    "mp2": ("mp2 -b:a 192k", "mp2 -b:a 384k"),
    "wma": ("wmav2 -b:a 128k", "wmav2 -b:a 192k"),
    "flac": ("flac -sample_fmt s16 -strict -2", "flac -strict -2"),
    "alac": ("alac -sample_fmt s16p", "alac"),
    "wavpack": ("wavpack -sample_fmt s16p", "wavpack"),
    "little": ("pcm_s16le", "pcm_s24le"),
    "big": ("pcm_s16be", "pcm_s24be"),
}
# test_pcm.py has WAV, AIFF, FLAC and SPHERE.
AUDIO = {
    **{"mp3": "mp3 vbr", "ogg": "vorbis opus flac", "opus": "opus", "m4a": "aac alac"},
    **{"m4b": "aac", "wv": "wavpack", "aac": "aac", "mp2": "mp2", "ac3": "ac3", "eac3": "eac3"},
    **{"wma": "wma", "caf": "big alac", "w64": "little", "au": "big"},
}
VIDEO = {
    "mp4": ("mpeg4", "aac alac mp3 ac3 eac3 flac opus"),
    "mov": ("mpeg4", "aac alac little mp3 ac3 eac3"),
    "mkv": ("mpeg4", "aac alac little mp3 ac3 eac3 flac opus vorbis"),
    "webm": ("libvpx", "opus vorbis"),
    "3gp": ("mpeg4", "aac"),
    "avi": ("mpeg4", "little mp3 ac3"),
    "flv": ("flv", "aac mp3"),
    "wmv": ("wmv2", "wma"),
    "mts": ("mpeg2video", "aac ac3 mp2"),
}
HELD = AUDIO | {end: codecs for end, (_, codecs) in VIDEO.items()}
PAIRS = [(end, codec) for end, codecs in HELD.items() for codec in codecs.split()]
IN_MILLISECONDS = ("mkv", "webm", "flv", "wmv")


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """Long enough to outlast the look-ahead of every encoder."""
    folder = tmp_path_factory.mktemp("pairs")
    return {
        rate: recording(folder / f"{rate}.wav", 1.4, rate, 2, subtype="PCM_24")
        for rate in (44100, 48000)
    }


def compare(folder, end, inputs, outputs):
    """Make a file for each of `outputs`, pass it through, and return the lengths in frames.

    One run of ffmpeg makes them all and one decodes them all, since starting it takes longest.
    """
    picture = f"-map {inputs.count('-i ')} -c:v {VIDEO[end][0]}" if end in VIDEO else ""
    made = (f"{picture} {each} in{n}.{end}" for n, each in enumerate(outputs))
    ffmpeg(f"{inputs} -f lavfi -i testsrc=s=32x32:d=2 {' '.join(made)}", folder)
    pairs = [(folder / f"in{n}.{end}", folder / f"out{n}.{end}") for n in range(len(outputs))]
    for source, target in pairs:
        assert unhiss.enhance_file(source, target, preset="classic", reduction_db=0).notes == ()
        assert described(target) == described(source)

    names = [path.name for pair in pairs for path in pair]
    fill = "-af aresample=async=1:min_hard_comp=0.002:first_pts=0" if end in VIDEO else ""
    decoded = (f"-map {n}:a {fill} -f f32le {name}.raw" for n, name in enumerate(names))
    ffmpeg(f"-copyts -i {' -i '.join(names)} {' '.join(decoded)}", folder)
    audio = [np.fromfile(folder / f"{name}.raw", "<f4").reshape(-1, 2) for name in names]
    slack = 48 * (end in IN_MILLISECONDS)
    for before, after in zip(audio[::2], audio[1::2], strict=True):
        start = len(before) - 20000
        late = lag(before[start:], after[start:])
        assert abs(len(after) - len(before)) <= slack
        assert max(abs(late), abs(lag(before[:start], after[:start]))) <= slack
        assert snr(before[start:][:10000], after[start + late :][:10000]) > 8
    return [len(after) for after in audio[1::2]]


def described(path):
    with av.open(str(path)) as container:
        context = container.streams.audio[0].codec_context
        name = context.codec.canonical_name
        is_constant = name in ("mp2", "mp3", "ac3", "wmav2") and "vbr" not in path.parent.name
        bit_rate = round(context.bit_rate / 16000) if is_constant else None
        kind = container.format.name, len(container.streams)
        return *kind, name, context.sample_rate, context.format.name, bit_rate


@pytest.mark.parametrize(("end", "codec"), PAIRS)
def test_a_pair_comes_back_as_it_was(sound, tmp_path, end, codec):
    (folder := tmp_path / codec).mkdir()
    inputs = " ".join(f"-i {shlex.quote(str(path))}" for path in sound.values())
    compare(folder, end, inputs, [f"-map {n} -c:a {each}" for n, each in enumerate(CODECS[codec])])


@pytest.mark.parametrize(
    ("end", "codec"),
    [("mkv", "flac"), ("mp4", "flac"), ("mkv", "alac"), ("mkv", "mp3"), ("webm", "opus")],
)
def test_a_track_that_starts_late_or_has_a_gap(sound, tmp_path, end, codec):
    path, encoder = shlex.quote(str(sound[44100])), CODECS[codec][0]
    gap = "-af asetpts='PTS+gte(T\\,0.7)*0.5/TB'"
    outputs = [f"-map 0 -c:a {encoder}", f"-map 1 {gap} -c:a {encoder}"]
    assert (
        min(compare(tmp_path, end, f"-itsoffset 0.5 -i {path} -i {path}", outputs)) > 1.85 * 44100
    )


@pytest.mark.parametrize("end", ["aac", "ac3", "eac3", "mp2", "flv", "m2ts"])
def test_a_format_that_cannot_hide_the_encoders_delay_says_so(sound, tmp_path, end):
    notes = unhiss.enhance_file(sound[48000], tmp_path / f"out.{end}", reduction_db=0).notes
    late = lag(decode(sound[48000], 2), decode(tmp_path / f"out.{end}", 2))
    assert notes == (f"not kept: the alignment; the audio starts {late / 48:.0f} ms late",)
