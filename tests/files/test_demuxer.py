"""Readers that share a pass must each get what they would get alone."""

import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import zip_longest

import numpy as np
import pytest

import unhiss
from tests.files.media import needs_ffmpeg
from unhiss.files import open_audio, read_audio
from unhiss.files.ffmpeg import demuxer

pytestmark = needs_ffmpeg
THREE_TRACKS = (
    "-f lavfi -i testsrc=s=64x64:r=25:d=6 -stream_loop 3 -i stereo.wav "
    "-map 0 -map 1 -map 1 -map 1 -c:v mpeg4 -c:a aac -filter:a:1 atrim=end=1 -filter:a:2 volume=.5"
)


@pytest.fixture
def opened(monkeypatch):
    """The paths that the demuxer opens."""
    paths, original = [], demuxer.open_container
    monkeypatch.setattr(
        demuxer, "open_container", lambda path, kind: paths.append(path) or original(path, kind)
    )
    return paths


@pytest.mark.parametrize("end", ["mp4", "mkv", "ts"])
def test_a_reader_that_falls_behind_loses_no_packet(tmp_path, make, monkeypatch, opened, end):
    source = make(f"three.{end}", THREE_TRACKS)
    unhiss.enhance_file(source, tmp_path / f"shared.{end}")
    assert len(opened) == 1 + 3  # and once to survey each track
    for limit in (0, 20_000, 60_000):
        opened.clear()
        monkeypatch.setattr(demuxer, "_WAITING_BYTES", limit)
        unhiss.enhance_file(source, tmp_path / f"apart.{end}", overwrite=True)
        assert len(opened) > 1 + 3
        assert (tmp_path / f"apart.{end}").read_bytes() == (tmp_path / f"shared.{end}").read_bytes()


def test_tracks_can_be_read_together_or_twice_at_once(make):
    with open_audio(make("three.mp4", THREE_TRACKS)) as recording:
        tracks = [*recording.tracks, recording.tracks[0]]
        alone = [np.concatenate(list(track.blocks())) for track in tracks]
        rows = list(zip_longest(*(track.blocks() for track in tracks)))
    for expected, blocks in zip(alone, zip(*rows, strict=True), strict=True):
        together = np.concatenate([block for block in blocks if block is not None])
        np.testing.assert_array_equal(together, expected)


def test_readers_in_different_threads_share_a_pass(make, request):
    interval = sys.getswitchinterval()
    request.addfinalizer(lambda: sys.setswitchinterval(interval))
    sys.setswitchinterval(1e-6)
    with open_audio(make("three.mp4", THREE_TRACKS)) as recording, ExitStack() as stack:
        alone = [np.concatenate(list(track.blocks())) for track in recording.tracks]
        joined = stack.enter_context(recording.demuxer.join(None))
        with ThreadPoolExecutor(4) as pool:
            pictures = pool.submit(list, joined.packets([0]))
            together = list(pool.map(list, [track.blocks() for track in recording.tracks]))
        assert len(pictures.result()) == 150
    for expected, blocks in zip(alone, together, strict=True):
        np.testing.assert_array_equal(np.concatenate(blocks), expected)


def test_a_picture_that_lies_past_the_end_costs_no_audio(tmp_path, make):
    source = make("three.mp4", THREE_TRACKS)
    data = bytearray(source.read_bytes())
    first_offset = data.index(b"stco", data.rindex(b"moov")) + 12  # of the picture's track
    struct.pack_into(">I", data, first_offset + 4 * 40, 2 * len(data))
    (tmp_path / "broken.mp4").write_bytes(data)
    np.testing.assert_array_equal(read_audio(tmp_path / "broken.mp4")[0], read_audio(source)[0])


def test_the_file_closes_when_its_last_reader_leaves(make):
    with open_audio(make("three.mp4", THREE_TRACKS)) as recording, ExitStack() as stack:
        first = stack.enter_context(recording.demuxer.join(1))
        with recording.demuxer.join(2) as second:
            assert second is first
        assert next(first.packets([1])).size
    with pytest.raises(AssertionError, match="not open"):
        next(first.container.demux())
