"""Opening any recording with the lightest reader that can take it."""

from __future__ import annotations

import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from io import BufferedIOBase
from typing import BinaryIO, cast

import numpy as np

from unhiss.errors import InputError
from unhiss.files.chunks import read_chunked, read_raw
from unhiss.files.kinds import KINDS, id3_length, identify, skip_id3, sniff
from unhiss.files.pcm import Pcm
from unhiss.files.recording import CUT_OFF, TOO_SHORT, RawFormat, Recording, Track
from unhiss.settings import check_format

Place = str | os.PathLike[str] | BinaryIO
_PROBED = 1 << 16  # bytes at most; a pipe is not waited for


def read_audio(path: str | os.PathLike[str]) -> tuple[np.ndarray, int]:
    """A file's first audio track as float32 of shape (frames, channels), and its rate."""
    with open_audio(path) as recording:
        blocks = [block.astype(np.float32, copy=False) for block in recording.blocks()]
    return np.concatenate([np.empty((0, recording.channels), np.float32), *blocks]), recording.rate


@contextmanager
def open_audio(path: Place, *, raw: RawFormat | None = None) -> Iterator[Recording]:
    """Open a recording of any supported kind, to read it in blocks. Warnings are logged."""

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
        file = cast(BufferedIOBase, source)
        if raw is not None:
            rate, channels = check_format(raw[0], RawFormat(*raw).channels)
            head = _refuse_header(file, path)
            recording = read_raw(file, RawFormat(rate, channels, *raw[2:]), path, head)
        elif path is None:
            recording = _open_pipe(file, stack)
        else:
            recording = _open_file(file, path)
        for track in recording.tracks:
            check_format(track.rate, track.channels)
        yield recording


def _refuse_header(file: BufferedIOBase, path: str | None) -> bytes:
    """Raise if what was called raw PCM is not. Return the bytes that were taken from a pipe."""
    head = file.read(12)
    head += getattr(file, "read1", file.read)(_PROBED)
    if _has_header(head):
        raise InputError(
            "--rate is for raw PCM, and this input has a header: leave it out, or use "
            "--output-rate to resample"
        )
    if path is not None:
        file.seek(0)
    return b"" if path else head


def _has_header(head: bytes) -> bool:
    kind = identify(head)
    if kind is None or kind.demuxer:
        return bool(kind or id3_length(head))
    from unhiss.files.containers import decodes_as

    return decodes_as(head, kind)


def _open_pipe(file: BufferedIOBase, stack: ExitStack) -> Recording:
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
    head += getattr(file, "read1", file.read)(_PROBED)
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


def _open_file(file: BufferedIOBase, path: str) -> Recording:
    kind = sniff(cast(BinaryIO, file))
    recording = None
    if kind and kind.name in ("wav", "aiff"):
        start = skip_id3(cast(BinaryIO, file))
        recording = read_chunked(file, file.read(12), path)
        if start:
            recording.notes.append("not kept: an ID3 tag before the header")
        if recording.tracks:
            return recording
    if kind and kind.name in ("wav", "aiff", "flac", "nist"):
        from unhiss.files.integrity import is_cut_off
        from unhiss.files.sndfile import read_track

        if not (recording and TOO_SHORT in recording.notes) and (track := read_track(path)):
            recording = recording or Recording(path, kind, [], [])
            if kind.name == "nist" and is_cut_off(path, kind):
                recording.notes.append(CUT_OFF)
            is_flac = kind.name == "flac"
            recording.tracks.append(_checked_flac(track, recording) if is_flac else track)
            return recording
    from unhiss.files.decode import read_media

    media = read_media(path, kind, recording.notes if recording else [])
    media.chunks = recording.chunks if recording else None
    return media


def _checked_flac(track: Track, recording: Recording) -> Track:
    """FFmpeg takes over where libsndfile fails, or stops with the checksum unmet.

    libsndfile gives one error for a cut and for damage, and never reads past the stated length.
    """
    import soundfile

    from unhiss.files.tags.flac import checksum_of_all, speakers

    path = cast(str, recording.path)

    def blocks() -> Iterator[np.ndarray]:
        done, checksum = 0, hashlib.md5(usedforsecurity=False)
        pcm = Pcm("pcm", (track.bits or 16) // 8, track.bits or 16)
        with suppress(soundfile.LibsndfileError):
            for block in track.blocks():
                done += len(block)
                checksum.update(pcm.pack(block))
                yield block
        if checksum.digest() != checksum_of_all(path):
            from unhiss.files.decode import read_media

            for block in read_media(path, recording.kind, recording.notes).blocks():
                if len(block) > done:
                    yield block[done:]
                done = max(0, done - len(block))

    return replace(track, blocks=blocks, speakers=speakers(path, track.channels))
