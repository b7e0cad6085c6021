"""Writing through libsndfile."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import soundfile

from unhiss.errors import InputError
from unhiss.files.formats.pcm import to_integer
from unhiss.files.kinds import Kind
from unhiss.files.recording import Recording, Track, Write
from unhiss.files.sndfile import SUBTYPES, UNKNOWN_LENGTH, open_sound
from unhiss.files.sndfile.flac_frames import write_flac
from unhiss.files.tags import flac


@contextmanager
def write_lossless(path: str, kind: Kind, source: Recording, notes: list[str]) -> Iterator[Write]:
    """Write the first track, through libsndfile where it has the depth."""
    track, is_flac = source.tracks[0], kind.codec == "flac"
    wanted = track.bits or 16
    if is_flac and track.channels > len(flac.IMPLIED):
        raise InputError(f"FLAC holds up to 8 channels, not {track.channels}: write a .wav")
    if is_flac and track.codec == "flac" and wanted not in (8, 16, 24):
        writer = write_flac(path, track)
    else:
        deepest = 24 if is_flac else 32
        bits = min(-(-wanted // 8) * 8, deepest)
        if bits != wanted or track.codec == "float":
            notes.append(track.depth_note(bits))
        codec = track.codec if kind.keeps(track.codec) else "pcm"
        subtype = next(name for name, held in SUBTYPES.items() if held == (codec, bits))
        writer = write_sound(path, track, kind.name.upper(), subtype)
    with writer as write:
        yield write
    if is_flac:
        flac.carry_over(source, path)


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
            if not frames <= sound.frames < UNKNOWN_LENGTH:
                raise soundfile.SoundFileError("the file is incomplete")
    except (soundfile.SoundFileError, AssertionError) as error:  # It asserts on a short write.
        with open(path, "ab") as file:
            file.write(bytes(1 << 20))  # If the disk is full, let the system say so.
        reason = getattr(error, "error_string", error)
        raise InputError(f"cannot write this audio as {format}: {reason}") from error
