"""Writing FLAC and SPHERE."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from unhiss.errors import InputError
from unhiss.files.kinds import Kind
from unhiss.files.recording import Recording, Write
from unhiss.files.sndfile.flac_frames import write_flac
from unhiss.files.sndfile.library import SUBTYPES, write_sound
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
