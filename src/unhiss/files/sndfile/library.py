"""One track through libsndfile, in any of its formats."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import soundfile

from unhiss.errors import InputError
from unhiss.files.formats.pcm import to_integer
from unhiss.files.recording import Track, Write, block_frames

SUBTYPES = {
    "PCM_S8": ("pcm", 8),
    "PCM_16": ("pcm", 16),
    "PCM_24": ("pcm", 24),
    "PCM_32": ("pcm", 32),
    "ULAW": ("ulaw", 16),
    "ALAW": ("alaw", 16),
}
_UNKNOWN_LENGTH = 2**63 - 1


def open_sound(path: str, *args: object, **kwargs: object) -> soundfile.SoundFile:
    """A SoundFile for any name: soundfile itself fails on one that is not valid UTF-8."""
    name = os.path.abspath(path)
    return soundfile.SoundFile(
        name if sys.platform == "win32" else os.fsencode(name), *args, **kwargs
    )


def read_track(path: str) -> Track | None:
    """The file's audio, or None if libsndfile cannot read it to the end."""
    try:
        with open_sound(path) as sound:
            rate, channels, frames = sound.samplerate, sound.channels, sound.frames
            subtype, is_flac = sound.subtype, sound.format == "FLAC"
    except (soundfile.LibsndfileError, TypeError):  # The second is for a name ending in ".raw".
        return None
    if frames == _UNKNOWN_LENGTH or subtype.startswith("MPEG"):
        return None
    codec, bits = SUBTYPES.get(subtype, (subtype, None))
    dtype = "float64" if bits == 32 else "float32"

    def blocks() -> Iterator[np.ndarray]:
        with open_sound(path) as sound:
            while len(block := sound.read(block_frames(channels), dtype, always_2d=True)):
                yield block

    return Track(rate, channels, frames, "flac" if is_flac else codec, bits, blocks)


@contextmanager
def write_sound(path: str, track: Track, format: str, subtype: str) -> Iterator[Write]:
    """Write the first track in one of libsndfile's formats."""
    bits = min(SUBTYPES.get(subtype, ("", 16))[1], track.bits or 16)
    frames = 0

    def write(index: int, block: np.ndarray) -> None:
        nonlocal frames
        frames += len(block)
        sound.write(to_integer(block, bits, 2 if bits <= 16 else 4))

    try:
        with open_sound(path, "w", track.rate, track.channels, subtype, format=format) as sound:
            yield write
        # libsndfile does not report a failure while closing, but the length is then not stated.
        with open_sound(path) as sound:
            if not frames <= sound.frames < _UNKNOWN_LENGTH:
                raise soundfile.SoundFileError("the file is incomplete")
    except (soundfile.SoundFileError, AssertionError) as error:  # It asserts on a short write.
        with open(path, "ab") as file:
            file.write(bytes(1 << 20))  # If the disk is full, let the system say so.
        reason = getattr(error, "error_string", error)
        raise InputError(f"cannot write this audio as {format}: {reason}") from error
