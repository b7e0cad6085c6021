"""Recordings on disk and in pipes: read them, and write the same kind back.

    kinds, walk, reading      what a file is, and which reader opens it
    chunks, sndfile, decode   the readers: PCM in WAV and AIFF, libsndfile, and FFmpeg
    writing, encoding         which writer and which codec an output gets
    wave, sndfile, mux        the writers, in the same order as the readers
    resampling                another sample rate, in front of any writer
    flac_frames               FLAC at the depths that neither library encodes
    tags/                     everything in a file that is not sound

Names are imported on first use, so that a job loads only the libraries its format needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unhiss.files.atomic import atomic_write as atomic_write
    from unhiss.files.reading import open_audio as open_audio
    from unhiss.files.reading import read_audio as read_audio
    from unhiss.files.recording import RawFormat as RawFormat
    from unhiss.files.recording import Recording as Recording
    from unhiss.files.walk import find_audio as find_audio

_MODULES = {
    "atomic": ["atomic_write"],
    "reading": ["open_audio", "read_audio"],
    "recording": ["RawFormat", "Recording"],
    "walk": ["find_audio"],
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
