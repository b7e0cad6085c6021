"""Choosing the writer for an output, and naming what it could not keep.

av and soundfile are slow to import, so the writers that use them are imported when needed.
"""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from io import BytesIO
from typing import BinaryIO

import numpy as np

from unhiss.errors import InputError
from unhiss.files.atomic import atomic_write
from unhiss.files.kinds import KINDS, Kind
from unhiss.files.reading import Place, naming
from unhiss.files.recording import Recording, Write
from unhiss.files.resampling import at_rate, check_output_rate, resampling
from unhiss.files.wave.writer import write_pcm


@contextmanager
def open_output(
    target: Place,
    kind: Kind | None,
    source: Recording,
    notes: list[str],
    overwrite: bool,
    mode: int,
    rate: int | None = None,
) -> Iterator[tuple[Write, int]]:
    """Yield a function that writes blocks, and how many of the source's tracks it takes.

    The blocks are at the source's rates. Given a `rate`, they are resampled to it.
    """
    if rate := check_output_rate(rate):
        source = at_rate(source, rate, notes)
    with ExitStack() as stack:
        if isinstance(target, str | os.PathLike) and not _is_pipe(target):
            kind = kind or source.kind
            path = stack.enter_context(atomic_write(target, overwrite=overwrite, mode=mode))
            writer = _write_file(os.fspath(path), kind, source, notes)
        else:
            kind = kind or (source.kind if source.kind.pipes else KINDS["wav"])
            if not kind.pipes:
                raise InputError(f"a pipe carries WAV or raw PCM, not {kind.name}: name a file")
            if isinstance(target, str | os.PathLike):
                target = stack.enter_context(open(target, "wb"))
            writer = write_pcm(target, kind, source, seekable=_can_rewind(target))
        with naming(target):
            write = stack.enter_context(writer)
        count = len(source.tracks) if kind.tracks else 1
        if count < len(source.tracks):
            notes.append("not kept: the audio tracks after the first")
        if source.tracks[0].codec == "float" and not kind.holds_floats:
            write = _watching_peaks(write, notes)
        yield stack.enter_context(resampling(write, source.tracks[:count])), count


@contextmanager
def _write_file(path: str, kind: Kind, source: Recording, notes: list[str]) -> Iterator[Write]:
    if not kind.codec:
        raise InputError(
            f"unhiss reads {kind.name.upper()} but cannot write it: "
            "convert with another extension, or with --format"
        )
    track = source.tracks[0]
    is_same = kind is source.kind
    is_compressed_wave = is_same and source.chunks and not source.chunks.pcm
    writer: AbstractContextManager[Write]
    with ExitStack() as stack:
        if is_compressed_wave and track.stream is None:
            from unhiss.files.wave.compressed import write_compressed

            writer = write_compressed(path, source, notes)
        elif kind.backend == "wave":
            if is_compressed_wave:  # libsndfile lacks its codec.
                notes.append(f"not kept: the codec; {track.codec} became PCM")
            writer = write_pcm(stack.enter_context(open(path, "r+b")), kind, source, seekable=True)
        elif kind.backend == "sndfile":
            from unhiss.files.sndfile.writer import write_lossless

            writer = write_lossless(path, kind, source, notes)
        else:
            from unhiss.files.ffmpeg.writer import write_media

            writer = write_media(path, kind, source, notes)
        yield stack.enter_context(writer)
    if not is_same or kind.backend == "ffmpeg":
        from unhiss.files.losses import name_losses

        notes += name_losses(source, path, kind)
    if not kind.tracks and track.shifts and max(track.shifts) - min(track.shifts) > 0.1:
        notes.append("not kept: the gaps in the audio's time stamps")


def _watching_peaks(write: Write, notes: list[str]) -> Write:
    """Float recorders go past full scale, where integer formats clip."""
    note = "the audio goes past full scale, and was clipped or may clip: a .wav keeps it"

    def watched(index: int, block: np.ndarray) -> None:
        if note not in notes and np.abs(block).max() > 1:
            notes.append(note)
        write(index, block)

    return watched


def _is_pipe(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is a FIFO or a device such as /dev/null, to write to and not to replace."""
    try:
        mode = os.stat(path).st_mode
    except OSError:
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode)


def _can_rewind(file: BinaryIO) -> bool:
    """Whether the header can be finished afterwards, as when the shell redirects to a file."""
    if not (file.seekable() and file.tell() == 0):
        return False
    if isinstance(file, BytesIO):
        return True
    try:
        if sys.platform == "win32":  # There a pipe claims that it can seek.
            is_file = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
            return is_file and "a" not in str(getattr(file, "mode", ""))
        import fcntl

        return not fcntl.fcntl(file.fileno(), fcntl.F_GETFL) & os.O_APPEND
    except OSError:
        return False
