"""Reading FLAC and SPHERE, with the checks that libsndfile leaves out."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np
import soundfile

from unhiss.files.damage import CUT_OFF
from unhiss.files.formats.flac import checksum_of_all
from unhiss.files.formats.integrity import is_cut_off
from unhiss.files.formats.pcm import Pcm
from unhiss.files.kinds import Kind
from unhiss.files.recording import Recording, Track
from unhiss.files.sndfile.library import read_track
from unhiss.files.tags.flac import speakers


def read_lossless(path: str, kind: Kind) -> Recording | None:
    """Open the file, or return None if only FFmpeg can read it."""
    if not (track := read_track(path)):
        return None
    recording = Recording(path, kind, [track], [])
    if kind.codec == "flac":
        recording.tracks = [_checked_flac(track, recording)]
    elif is_cut_off(path, kind):
        recording.notes.append(CUT_OFF)
    return recording


def _checked_flac(track: Track, recording: Recording) -> Track:
    """FFmpeg takes over where libsndfile fails, or stops with the checksum unmet.

    libsndfile gives one error for a cut and for damage, and never reads past the stated length.
    """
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
            from unhiss.files.ffmpeg.reader import read_media  # It imports av, which is slow.

            for block in read_media(path, recording.kind, recording.notes).blocks():
                if len(block) > done:
                    yield block[done:]
                done = max(0, done - len(block))

    return replace(track, blocks=blocks, speakers=speakers(path, track.channels))
