"""ADPCM and GSM inside a WAV or AIFF: libsndfile encodes, and the source's chunks are added."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from unhiss.errors import InputError
from unhiss.files.formats.chunks import FORMAT
from unhiss.files.recording import Recording, Write
from unhiss.files.sndfile import open_sound
from unhiss.files.sndfile.writer import write_sound
from unhiss.files.wave.reader import read_chunked
from unhiss.files.wave.writer import LARGEST


@contextmanager
def write_compressed(path: str, source: Recording, notes: list[str]) -> Iterator[Write]:
    """Write the source's own codec."""
    track, chunks = source.tracks[0], source.chunks
    assert chunks
    with write_sound(path, track, source.kind.name.upper(), track.codec) as write:
        yield write
    with open_sound(path) as sound:
        if extra := max(0, sound.frames - (track.frames or 0)):
            notes.append(f"not kept: the length; the codec's last block adds {extra} frames")
    with open(path, "r+b") as file:
        new = read_chunked(file, file.read(12), path).chunks
        assert new
        file.write(b"\0" * (file.seek(0, 2) % 2) + new.pack(chunks.not_in(FORMAT)))
        if (size := file.tell() - 8) > LARGEST:
            raise InputError("a compressed WAV cannot pass 4 GiB: write a .flac instead")
        file.seek(4)
        file.write(size.to_bytes(4, new.byteorder))
