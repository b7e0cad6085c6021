"""Reading through libsndfile, with the checks that it leaves out."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import soundfile

from unhiss.files.damage import CUT_OFF
from unhiss.files.formats.flac import checksum_of_all
from unhiss.files.formats.integrity import is_cut_off
from unhiss.files.formats.pcm import Pcm
from unhiss.files.kinds import Kind
from unhiss.files.recording import Recording, Track, block_frames
from unhiss.files.sndfile import SUBTYPES, UNKNOWN_LENGTH, open_sound
from unhiss.files.tags.flac import speakers


def read_lossless(path: str, kind: Kind) -> Recording | None:
    """Open the file, or return None if only FFmpeg can read it."""
    if not (track := read_track(path)):
        return None
    recording = Recording(path, kind, [track], [])
    if kind.codec == "flac":
        recording.tracks = [_checked_flac(path, track, recording)]
    elif is_cut_off(path, kind):
        recording.notes.append(CUT_OFF)
    return recording


def read_track(path: str) -> Track | None:
    """The file's audio, or None if libsndfile cannot read it to the end."""
    try:
        with open_sound(path) as sound:
            rate, channels, frames = sound.samplerate, sound.channels, sound.frames
            subtype, is_flac = sound.subtype, sound.format == "FLAC"
    except (soundfile.LibsndfileError, TypeError):  # The second is for a name ending in ".raw".
        return None
    if frames == UNKNOWN_LENGTH or subtype.startswith("MPEG"):
        return None
    codec, bits = SUBTYPES.get(subtype, (subtype, None))
    dtype = "float64" if bits == 32 else "float32"

    def blocks() -> Iterator[np.ndarray]:
        with open_sound(path) as sound:
            while len(block := sound.read(block_frames(channels), dtype, always_2d=True)):
                yield block

    return Track(rate, channels, frames, "flac" if is_flac else codec, bits, blocks)


def _checked_flac(path: str, track: Track, recording: Recording) -> Track:
    """FFmpeg takes over where libsndfile fails, or stops with the checksum unmet.

    libsndfile gives one error for a cut and for damage, and never reads past the stated length.
    """

    def blocks() -> Iterator[np.ndarray]:
        done, checksum = 0, hashlib.md5(usedforsecurity=False)
        pcm = Pcm("pcm", (track.bits or 16) // 8, track.bits or 16)
        with suppress(soundfile.LibsndfileError):
            for block in track.blocks():
                done += len(block)
                checksum.update(pcm.pack(block))
                yield block
        if checksum.digest() != checksum_of_all(path):
            from unhiss.files.ffmpeg.reader import read_media  # It imports av, which is slow.

            for block in read_media(path, recording.kind, recording.notes).blocks():
                if len(block) > done:
                    yield block[done:]
                done = max(0, done - len(block))

    return replace(track, blocks=blocks, speakers=speakers(path, track.channels))
