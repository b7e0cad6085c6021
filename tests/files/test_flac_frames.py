import hashlib

import numpy as np
import pytest

import unhiss
from tests.files.media import decode, needs_ffmpeg, probe, rumble
from unhiss.files import read_audio
from unhiss.files.recording import Track
from unhiss.files.sndfile.flac_frames import _coded_number, write_flac


def write(path, bits, channels, rate):
    """Silence, a predictable stretch, a lone click, and full-scale noise that nothing predicts."""
    full = 2 ** (bits - 1)
    noise = np.random.default_rng(0).integers(-full, full, (4098, channels))
    samples = np.r_[np.zeros((5000, channels)), np.rint(rumble(9000, channels) * full), noise]
    samples[4000] = -full
    with write_flac(path, Track(rate, channels, None, "flac", bits, None)) as add:
        for block in np.array_split(samples / full, 7):
            add(0, block)
    return samples / full


@needs_ffmpeg
@pytest.mark.parametrize(
    ("bits", "channels", "rate"), [(12, 2, 44100), (20, 1, 35467), (15, 8, 8000), (4, 1, 16000)]
)
def test_an_odd_depth_is_kept_and_lossless(tmp_path, bits, channels, rate):
    source, target = tmp_path / "in.flac", tmp_path / "out.flac"
    samples = write(source, bits, channels, rate)
    assert unhiss.enhance_file(source, target, reduction_db=0).notes == ()
    stream = probe(target)["streams"][0]
    assert (int(stream["bits_per_raw_sample"]), int(stream["sample_rate"])) == (bits, rate)
    np.testing.assert_array_equal(decode(target, channels), samples)
    assert target.stat().st_size < 0.8 * samples.size * bits / 8


def test_32_bits_come_back_with_their_checksum(tmp_path):
    samples = write(tmp_path / "in.flac", 32, 2, 48000)
    unhiss.enhance_file(tmp_path / "in.flac", tmp_path / "out.flac", reduction_db=0)
    np.testing.assert_array_equal(read_audio(tmp_path / "out.flac")[0], samples.astype("f4"))
    expected = hashlib.md5((samples * 2**31).astype("<i4").tobytes()).digest()
    assert (tmp_path / "out.flac").read_bytes()[26:42] == expected


def test_frame_numbers_are_coded_as_utf_8_and_go_on_past_it():
    for number in (0, 127, 128, 2047, 2048, 65535, 65536, 0x10FFFF):
        assert _coded_number(number) == chr(number).encode()
    assert _coded_number(1 << 21) == bytes.fromhex("f888808080")
