"""Which interface gets `studio`, and which options it rules out."""

import io

import numpy as np
import pytest
import soundfile

import unhiss
from tests.signals import noisy_speech
from unhiss import InputError, enhance
from unhiss.analysis import analyze_blocks
from unhiss.prior import file, load

AUDIO = noisy_speech()[:40000].astype(np.float32)


def test_whole_recordings_get_studio_and_the_rest_learned(tmp_path):
    studio, learned = (enhance(AUDIO, 16000, preset=name) for name in ("studio", "learned"))
    assert not np.array_equal(studio, learned)
    soundfile.write(source := tmp_path / "a.wav", AUDIO, 16000, "FLOAT")
    unhiss.enhance_file(source, tmp_path / "file.wav")
    unhiss.enhance_files(source, tmp_path / "folder")
    unhiss.enhance_file(io.BytesIO(source.read_bytes()), tmp_path / "pipe.wav")
    unhiss.enhance_file(io.BytesIO(source.read_bytes()), tmp_path / "asked.wav", preset="studio")

    def read(name):
        return soundfile.read(tmp_path / name, dtype="float32")[0]

    in_files = map(read, ("file.wav", "folder/a.wav", "asked.wav"))
    for result in (enhance(AUDIO, 16000), unhiss.analyze(AUDIO, 16000).enhanced, *in_files):
        np.testing.assert_array_equal(result, studio)
    in_blocks = np.concatenate([part.enhanced for part in analyze_blocks([AUDIO], 16000)])
    asked = enhance(AUDIO, 16000, delay_ms=32), enhance(AUDIO, 16000, prior="learned")
    for result in (read("pipe.wav"), in_blocks, *asked):
        np.testing.assert_array_equal(result, learned)


@pytest.mark.parametrize("options", [{"preset": "studio"}, {"dereverb": True}, {"keep": "music"}])
def test_a_stream_cannot_look_ahead(options):
    with pytest.raises(InputError, match="cannot clean live audio"):
        unhiss.Stream(16000, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "learned", "dereverb": True}, "dereverb needs the network of `studio`"),
        ({"preset": "classic", "keep": "music"}, "keep needs the network of `studio`"),
        ({"preset": "studio", "delay_ms": 8}, "leave out delay_ms"),
        ({"dereverb": True, "delay_ms": 8}, "leave out delay_ms"),
        ({"dereverb": True, "keep": "music"}, "choose one"),
        ({"keep": "musik"}, "did you mean 'music'"),
        ({"keep": True}, "unknown keep of type bool"),
        ({"dereverb": "no"}, "dereverb must be True or False"),
        ({"jobs": 0}, "jobs must be a whole number"),
    ],
)
def test_options_that_conflict_are_named(options, message):
    with pytest.raises(InputError, match=message):
        enhance(AUDIO, 16000, **options)


def test_a_stored_network_opens_and_a_damaged_one_is_named(tmp_path):
    arrays = load("studio").arrays
    file.write(tmp_path / "own.npz", "studio", arrays)
    own = enhance(AUDIO, 16000, prior=tmp_path / "own.npz")
    np.testing.assert_array_equal(own, enhance(AUDIO, 16000))
    file.write(tmp_path / "bad.npz", "studio", {**arrays, "grow.weight": np.zeros((128, 48))})
    with pytest.raises(InputError, match=r"damaged prior.*grow\.weight"):
        load(tmp_path / "bad.npz")


def test_a_bad_output_is_refused_before_the_recording_is_surveyed(tmp_path):
    soundfile.write(tmp_path / "a.wav", AUDIO, 16000)
    (tmp_path / "b.wav").touch()
    calls = []
    with pytest.raises(InputError, match="exists"):
        unhiss.enhance_file(
            tmp_path / "a.wav", tmp_path / "b.wav", progress=lambda *_: calls.append(1)
        )
    assert not calls
