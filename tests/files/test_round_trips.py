"""What we write, we read back the same."""

import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.files.media import chunk, pcm16, wav
from tests.files.mutation import seeded
from unhiss.files import open_audio
from unhiss.files.formats import ogg
from unhiss.files.formats.boxes import box, children
from unhiss.files.formats.pieces import splice
from unhiss.files.kinds import KINDS
from unhiss.files.recording import Recording, Track
from unhiss.files.sndfile.flac_frames import write_flac
from unhiss.files.tags import comments
from unhiss.files.wave.writer import write_pcm

some_bytes = st.binary(max_size=40)
chunks = st.lists(st.builds(chunk, st.sampled_from([b"bext", b"iXML", b"JUNK"]), some_bytes))


def steps(bits, frames, channels):
    """Samples that `bits` bits hold exactly."""
    full = 1 << bits - 1
    return np.random.default_rng(bits).integers(-full, full, (frames, channels)) / full


def samples_of(path):
    with open_audio(path) as recording:
        return np.concatenate(list(recording.blocks())), recording.rate


@seeded(30)
@given(
    st.sampled_from(["wav", "aiff"]),
    st.integers(1, 53),
    st.integers(1, 9),
    st.integers(8000, 192000),
)
def test_pcm_of_any_depth(tmp_path, name, bits, channels, rate):
    samples = steps(bits, 7, channels)
    source = Recording(None, KINDS["raw"], [Track(rate, channels, 7, "pcm", bits, None)], [])
    with (
        open(tmp_path / name, "w+b") as file,
        write_pcm(file, KINDS[name], source, seekable=True) as write,
    ):
        write(0, samples)
    np.testing.assert_equal(samples_of(tmp_path / name), (samples, rate))


@seeded(15)
@given(st.integers(4, 32), st.integers(16, 2100), st.integers(1, 8))
def test_flac_of_any_depth(tmp_path, bits, frames, channels):
    samples = steps(bits, frames, channels)
    with write_flac(tmp_path / "a", Track(16000, channels, frames, "flac", bits, None)) as write:
        write(0, samples)
    np.testing.assert_equal(samples_of(tmp_path / "a"), (samples, 16000))


@seeded(30)
@given(chunks, chunks, st.integers(1, 9))
def test_chunks(tmp_path, before, after, frames):
    data = wav(pcm16(frames), before=b"".join(before), after=b"".join(after))
    (tmp_path / "a").write_bytes(data)
    again = io.BytesIO()
    with (
        open_audio(tmp_path / "a") as source,
        write_pcm(again, source.kind, source, seekable=True) as write,
    ):
        write(0, next(source.blocks()))
    assert again.getvalue() == data


@seeded(30)
@given(st.lists(st.tuples(st.binary(min_size=4, max_size=4), some_bytes)))
def test_boxes(parts):
    assert children(b"".join(box(*part) for part in parts)) == parts


@seeded(30)
@given(some_bytes, st.lists(some_bytes))
def test_comments(vendor, entries):
    assert comments.unpack(comments.pack(vendor, entries)) == (vendor, entries)


@seeded(30)
@given(st.lists(st.sampled_from([0, 1, 254, 255, 256, 510, 700])), st.integers(1, 4))
def test_ogg_packets_across_pages(lengths, per_page):
    packets = [bytes([number % 256]) * length for number, length in enumerate(lengths)]
    pieces = [each[at : at + 255] for each in packets for at in range(0, len(each) + 1, 255)]
    pages = [pieces[at : at + per_page] for at in range(0, len(pieces), per_page)]
    stored = [b"OggS" + bytes([*bytes(22), len(p), *map(len, p)]) + b"".join(p) for p in pages]
    assert list(ogg.Packets(io.BytesIO(b"".join(map(ogg.with_checksum, stored))))) == packets


@seeded(30)
@given(some_bytes, some_bytes, some_bytes, some_bytes)
def test_splice(before, old, new, after):
    file = io.BytesIO(before + old + after)
    splice(file, len(before), len(before + old), new)
    assert file.getvalue() == before + new + after
