"""Long recordings: the pieces, the cores, and what is held back."""

import errno
import io
import threading
import tracemalloc
from collections import deque

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import unhiss
from tests.signals import clean_speech, level_db, noisy_speech, white
from unhiss import InputError, enhance
from unhiss.analysis import analyze_blocks
from unhiss.foresight import pieces

LONG = np.resize(noisy_speech(8000), 40 * 8000).astype(np.float32)


def in_blocks(blocks, channels=1):
    parts = analyze_blocks(blocks, 8000, channels, preset="studio")
    return np.concatenate([part.enhanced for part in parts])


@pytest.mark.parametrize("name", ["a.wav", "a.mp3"])
def test_any_number_of_cores_gives_the_same_bytes(tmp_path, name):
    soundfile.write(tmp_path / name, np.c_[LONG, LONG[::-1]], 8000)
    results = set()
    for jobs in (1, 2, 5):
        unhiss.enhance_file(tmp_path / name, target := tmp_path / f"{jobs}{name}", jobs=jobs)
        results.add(target.read_bytes())
    assert len(results) == 1


def test_pieces_give_nearly_what_one_piece_does(monkeypatch):
    cut = enhance(LONG, 8000)
    monkeypatch.setattr(pieces, "PIECE_STEPS", 1000)
    difference = (cut - enhance(LONG, 8000)).reshape(-1, 800)
    assert difference.any()
    assert max(map(level_db, difference)) < level_db(cut) - 25


@settings(max_examples=5, derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(0, 100_000), max_size=8), st.slices(100_000))
def test_the_split_into_blocks_does_not_matter(cuts, silence):
    audio = LONG[:100_000].copy()
    audio[silence.start : silence.stop] = 0
    np.testing.assert_array_equal(in_blocks(np.split(audio, sorted(cuts))), enhance(audio, 8000))


def test_a_long_silence_in_one_channel_leaves_the_rest_in_place():
    gapped = LONG.copy()
    gapped[5 * 8000 : 33 * 8000] = 0
    both = enhance(np.c_[gapped, LONG], 8000, link_channels=False, jobs=2)
    np.testing.assert_array_equal(both[:, 1], enhance(LONG, 8000))
    assert not both[6 * 8000 : 32 * 8000, 0].any()
    after = slice(34 * 8000, None)
    assert level_db(both[after, 0] - both[after, 1]) < level_db(both[after, 1]) - 18


def test_memory_does_not_grow_with_the_length():
    peaks = []
    for repeats in (2, 4):
        tracemalloc.start()
        blocks = (block for _ in range(repeats) for block in (LONG.copy(), 0 * LONG))
        deque(analyze_blocks(blocks, 8000, preset="studio"), 0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0] < 200e6


def test_a_failure_in_one_piece_does_not_leave_the_next_waiting(monkeypatch):
    forecast, calls = pieces.forecast, iter(range(100))

    def fail_once(*arguments):
        if next(calls) == 1:
            raise MemoryError
        return forecast(*arguments)

    monkeypatch.setattr(pieces, "forecast", fail_once)
    with pytest.raises(MemoryError):
        enhance(LONG, 8000, jobs=2)


def test_a_bad_sample_far_into_a_file_is_placed(tmp_path):
    audio = LONG.copy()
    audio[-1] = np.nan
    soundfile.write(tmp_path / "a.wav", audio, 8000, "FLOAT")
    with pytest.raises(InputError, match=r"a\.wav: in the block at 32\.8 s, audio holds NaN"):
        unhiss.enhance_file(tmp_path / "a.wav", tmp_path / "b.wav")
    assert [path.name for path in tmp_path.iterdir()] == ["a.wav"]


def test_a_tenth_of_a_second_is_cleaned():
    speech = clean_speech()
    start = int(np.argmax(np.abs(speech))) - 800
    speech = speech[start : start + 1600]
    noise = white(0.1, level=speech.std() / 5)
    assert level_db(enhance(speech + noise, 16000) - speech) < level_db(noise) - 2


def test_speech_with_no_pause_and_noise_that_changes_halfway():
    speech = clean_speech()
    frames = speech[: len(speech) // 800 * 800].reshape(-1, 800)
    speech = np.resize(frames[frames.std(axis=1) > 0.2 * speech.std()], 12 * 16000)
    hum = np.sin(np.outer(np.arange(6 * 16000), np.arange(1, 20)) * (2 * np.pi * 60 / 16000))
    noise = np.r_[white(6, level=speech.std() / 20), hum.sum(axis=1) * speech.std() / 6]
    error = enhance(speech + noise, 16000) - speech
    for half in (slice(6 * 16000), slice(6 * 16000, None)):
        assert level_db(error[half]) < level_db(noise[half]) - 1.5


def test_an_interrupt_leaves_no_file_and_no_thread(tmp_path):
    def interrupt(done, total):
        if done > 10:
            raise KeyboardInterrupt

    soundfile.write(tmp_path / "a.wav", LONG, 8000)
    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        unhiss.enhance_file(tmp_path / "a.wav", tmp_path / "b.mp3", jobs=2, progress=interrupt)
    assert [path.name for path in tmp_path.iterdir()] == ["a.wav"]
    assert threading.active_count() == threads


def test_a_writer_that_fails_in_its_thread_fails_the_run(tmp_path):
    class Full(io.BytesIO):
        def write(self, data):
            if self.tell() > 600_000:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    soundfile.write(tmp_path / "a.wav", LONG, 8000)
    with pytest.raises(OSError, match="No space"):
        unhiss.enhance_file(tmp_path / "a.wav", Full(), jobs=2)


def test_the_caller_may_reuse_its_buffer_but_not_change_its_type():
    def refilled(buffer):
        for block in LONG[:100_000].reshape(-1, len(buffer)):
            buffer[:] = block
            yield buffer

    expected = enhance(LONG[:100_000], 8000)
    np.testing.assert_array_equal(in_blocks(refilled(np.empty(10_000, np.float32))), expected)
    with pytest.raises(InputError, match="one type"):
        in_blocks([LONG[:100], np.zeros(100, np.int16)])
