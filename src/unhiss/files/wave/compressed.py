"""ADPCM, GSM and MP3 inside a WAV or AIFF: a library encodes, and the source's chunks are added."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from unhiss.errors import InputError
from unhiss.files.formats.chunks import DERIVED
from unhiss.files.recording import Recording, Write
from unhiss.files.sndfile.library import open_sound, write_sound
from unhiss.files.wave import format_chunk
from unhiss.files.wave.reader import read_chunked
from unhiss.files.wave.writer import LARGEST, write_pcm

_FORMAT = (b"fmt ", b"fact", b"COMM", b"FVER", *DERIVED)


@contextmanager
def write_compressed(path: str, source: Recording, notes: list[str]) -> Iterator[Write]:
    """Write the same codec if libsndfile has it, and 16-bit PCM if not."""
    track, chunks = source.tracks[0], source.chunks
    assert chunks
    kept = [chunk for chunk in chunks.before + chunks.after if chunk[0] not in _FORMAT]
    if track.stream is not None:  # FFmpeg decodes it.
        notes.append(f"not kept: the codec; {track.codec} became PCM")
        plain = format_chunk.new_chunks(track, source.kind.order)
        plain.after, plain.trailer = kept, chunks.trailer
        with (
            open(path, "r+b") as file,
            write_pcm(file, source.kind, replace(source, chunks=plain), seekable=True) as write,
        ):
            yield write
        return

    with write_sound(path, track, source.kind.name.upper(), track.codec) as write:
        yield write
    with open_sound(path) as sound:
        if extra := max(0, sound.frames - (track.frames or 0)):
            notes.append(f"not kept: the length; the codec's last block adds {extra} frames")
    with open(path, "r+b") as file:
        new = read_chunked(file, file.read(12), path).chunks
        assert new
        file.write(b"\0" * (file.seek(0, 2) % 2) + new.pack(kept))
        if (size := file.tell() - 8) > LARGEST:
            raise InputError("a compressed WAV cannot pass 4 GiB: write a .flac instead")
        file.seek(4)
        file.write(struct.pack(f"{new.order}I", size))
