"""Opening any recording with the lightest reader that can take it.

av and soundfile are slow to import, so the readers that use them are imported when needed.
"""

from __future__ import annotations

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from unhiss.errors import InputError
from unhiss.files.damage import TOO_SHORT
from unhiss.files.description import Description
from unhiss.files.formats.pieces import read_arrived
from unhiss.files.kinds import KINDS, id3_length, identify, skip_id3, sniff
from unhiss.files.recording import RawFormat, Recording, Track
from unhiss.files.wave.reader import read_chunked, read_raw
from unhiss.settings import check_format

Place = str | os.PathLike[str] | BinaryIO
_PROBED = 1 << 16  # bytes at most; a pipe is not waited for


def read_audio(path: str | os.PathLike[str]) -> tuple[np.ndarray, int]:
    """Read the whole of a file's first audio track.

    Parameters
    ----------
    path
        An audio or video file. Its content decides its format, not its name.

    Returns
    -------
    audio
        float32 of shape (frames, channels), even for one channel. Full scale is 1.
    rate
        The sample rate in Hz.

    Raises
    ------
    InputError
        If the file is no recording, or is damaged. A cut-off file is read, with a logged warning.

    Examples
    --------
    >>> from unhiss.files import read_audio
    >>> from unhiss.sample import SAMPLE
    >>> audio, rate = read_audio(SAMPLE)
    >>> audio.dtype.name, audio.shape[1]
    ('float32', 1)
    """
    with open_audio(path) as recording:
        blocks = [block.astype(np.float32, copy=False) for block in recording.blocks()]
    return np.concatenate([np.empty((0, recording.channels), np.float32), *blocks]), recording.rate


@contextmanager
def open_audio(path: Place, *, raw: RawFormat | None = None) -> Iterator[Recording]:
    """Open a recording, to read it in blocks. Warnings go to the logger "unhiss" on leaving.

    Parameters
    ----------
    path
        An audio or video file, or a binary stream.
    raw
        The layout of the samples, if they have no header.

    Yields
    ------
    Recording
        It has `rate` in Hz, `channels`, `frames` (an estimate, or None) and `tags`. `blocks()`
        gives arrays of shape (frames, channels) with full scale at 1: float32, or float64 for
        samples deeper than float32 can hold.

    Raises
    ------
    InputError
        As `read_audio` does. Damage in the audio is met only when `blocks()` reaches it.

    Examples
    --------
    >>> from unhiss.files import open_audio
    >>> from unhiss.sample import SAMPLE
    >>> with open_audio(SAMPLE) as recording:
    ...     peak = max(abs(block).max() for block in recording.blocks())
    >>> bool(0 < peak <= 1)
    True
    """

    def named(track: Track) -> Track:
        def blocks() -> Iterator[np.ndarray]:
            with naming(path):
                yield from track.blocks()

        return replace(track, blocks=blocks)

    with ExitStack() as stack:
        with naming(path):
            recording = stack.enter_context(open_recording(path, raw))
        yield replace(recording, tracks=[named(track) for track in recording.tracks])
    for note in dict.fromkeys(recording.notes):
        logging.getLogger("unhiss").warning("%s: %s", name_of(path), note)


def name_of(place: Place) -> str:
    """What to call a file or a stream in a message."""
    if isinstance(place, str | os.PathLike):
        return os.fspath(place)
    return str(getattr(place, "name", "<stream>"))


@contextmanager
def naming(place: Place) -> Iterator[None]:
    """Put the file's name before the message of an InputError."""
    try:
        yield
    except InputError as error:
        error.args = (f"{name_of(place)}: {error}",)
        raise


@contextmanager
def open_recording(source: Place, raw: RawFormat | None = None) -> Iterator[Recording]:
    """Open a file or a binary stream, and refuse a rate or channel count out of range."""
    with ExitStack() as stack:
        path = None
        if isinstance(source, str | os.PathLike):
            if os.path.isdir(source):
                raise InputError("this is a folder, not a recording")
            path = os.fspath(source) if os.path.isfile(source) else None  # It may be a FIFO.
            source = stack.enter_context(open(source, "rb"))
        if raw is not None:
            recording = _open_raw(source, RawFormat(*raw), path)
        else:
            recording = _open_pipe(source, stack) if path is None else _open_file(source, path)
        for track in recording.tracks:
            check_format(track.rate, track.channels)
        recording.describe = _describe
        yield recording


def _open_raw(file: BinaryIO, raw: RawFormat, path: str | None) -> Recording:
    raw = RawFormat(*check_format(raw.rate, raw.channels), raw.sample_format)
    head = file.read(12) + read_arrived(file, _PROBED)
    if _has_header(head):
        raise InputError(
            "--rate is for raw PCM, and this input has a header: leave it out, or use "
            "--output-rate to resample"
        )
    return read_raw(file, raw, path, head)


def _has_header(head: bytes) -> bool:
    kind = identify(head)
    if kind is None or kind.demuxer:
        return bool(kind or id3_length(head))
    from unhiss.files.ffmpeg.containers import decodes_as

    return decodes_as(head, kind)


def _open_pipe(file: BinaryIO, stack: ExitStack) -> Recording:
    """WAV is read as it arrives. Other formats need seeking, so they are saved first."""
    head = file.read(12)
    kind = identify(head)
    if kind is KINDS["wav"]:
        recording = read_chunked(file, head, None)
        if not recording.tracks:
            raise InputError("a WAV in a pipe must be uncompressed: pass it as a file")
        return recording
    if not head:
        raise InputError("the input is empty")
    head += read_arrived(file, _PROBED)
    if not _has_header(head):
        raise InputError(
            "the input has no header that unhiss knows: for raw PCM give --rate, --channels "
            "and --sample-format"
        )
    path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "input")
    saved = stack.enter_context(open(path, "w+b"))  # noqa: SIM115
    saved.write(head)
    shutil.copyfileobj(file, saved)
    saved.flush()
    return _open_file(saved, path)


def _open_file(file: BinaryIO, path: str) -> Recording:
    kind = sniff(file)
    recording = None
    if kind and kind.backend == "wave":
        start = skip_id3(file)
        recording = read_chunked(file, file.read(12), path)
        if start:
            recording.notes.append("not kept: an ID3 tag before the header")
        if not (recording.tracks or TOO_SHORT in recording.notes):
            from unhiss.files.sndfile.reader import read_track

            recording.tracks += filter(None, [read_track(path)])
    elif kind and kind.backend == "sndfile":
        from unhiss.files.sndfile.reader import read_lossless

        recording = read_lossless(path, kind)
    if recording and recording.tracks:
        return recording
    from unhiss.files.ffmpeg.reader import read_media

    media = read_media(path, kind, recording.notes if recording else [])
    media.chunks = recording.chunks if recording else None
    return media


def _describe(recording: Recording) -> Description:
    from unhiss.files.ffmpeg.metadata import describe

    return describe(recording)
