"""Recordings on disk and in pipes: read them, and write the same kind back.

Each line imports only from those below it.

    reading, writing, resampling   which reader or writer a recording gets
    losses                         what an output lacks, found by reading it back
    wave/, sndfile/, ffmpeg/       the three ways to read and write, from the lightest
    tags/                          everything in a file that is not sound
    recording, description         what every reader returns
    formats/                       the bytes of containers and of PCM
    walk, atomic, identity         the file system
    kinds, damage                  the table of formats, and what is said of a broken file
"""

from unhiss.files.atomic import atomic_write
from unhiss.files.reading import open_audio, read_audio
from unhiss.files.recording import RawFormat, Recording
from unhiss.files.walk import find_audio

__all__ = ["RawFormat", "Recording", "atomic_write", "find_audio", "open_audio", "read_audio"]
