"""Writing WAV, AIFF and raw PCM, to a file or a pipe, around the chunks of the source."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import SEEK_END
from typing import BinaryIO

import numpy as np

from unhiss.errors import InputError
from unhiss.files.formats.chunks import DERIVED, FORMAT, Chunk, Chunks
from unhiss.files.formats.pieces import splice
from unhiss.files.kinds import Kind
from unhiss.files.recording import Recording, Write
from unhiss.files.wave import format_chunk

LARGEST = 0xFFFFFFFF  # what a 32-bit size can state
_UNKNOWN = 0xFFFFFFFF
_DS64 = 28  # bytes in RF64's chunk of 64-bit sizes


@contextmanager
def write_pcm(file: BinaryIO, kind: Kind, source: Recording, *, seekable: bool) -> Iterator[Write]:
    """Write the first track to `file`. If it cannot seek, each block is sent at once."""
    track, chunks = source.tracks[0], _chunks_for(kind, source)
    pcm = chunks.pcm
    assert pcm
    stride = pcm.width * track.channels
    is_exact = source.chunks is not None and source.path is not None and source.chunks.pcm
    stated = track.frames if is_exact else None
    if not seekable and stated is None:  # A reader would take later chunks for sound.
        chunks = replace(chunks, before=chunks.before + chunks.after, after=[], trailer=b"")
    # Leave room for RF64's sizes if they may be needed, so that the sound need not be moved.
    roomy = seekable and (track.frames is None or track.frames * stride > LARGEST // 2)
    header = _envelope(chunks, stated, stride, roomy)[0]
    file.write(header)
    frames = 0

    def write(index: int, block: np.ndarray) -> None:
        nonlocal frames
        frames += len(block)
        file.write(pcm.pack(block))
        if not seekable:
            file.flush()

    yield write
    if seekable or stated is not None:
        final, footer = _envelope(chunks, frames, stride, roomy)
        file.write(footer)
        if seekable:
            splice(file, 0, len(header), final)
            file.seek(0, SEEK_END)
    file.flush()


def _chunks_for(kind: Kind, source: Recording) -> Chunks:
    """The source's own chunks, or for a conversion new ones."""
    track, own = source.tracks[0], source.chunks
    if own and own.pcm and kind is source.kind:
        return own
    if kind.is_raw:
        return Chunks(b"", b"", pcm=own.pcm if own and own.pcm else track.as_pcm("<"))
    chunks = format_chunk.new_chunks(track, kind.order)
    if own and kind is source.kind:  # A codec that only FFmpeg decodes becomes PCM.
        chunks.after, chunks.trailer = own.not_in(FORMAT), own.trailer
    elif not source.kind.is_raw:
        from unhiss.files.wave.tag_chunks import tag_chunks  # It imports av, which is slow.

        chunks.before += tag_chunks(chunks, source.description)
    return chunks


def _envelope(chunks: Chunks, frames: int | None, stride: int, roomy: bool) -> tuple[bytes, bytes]:
    """The bytes before and after `frames` frames of sound; None is a length not yet known."""
    if not chunks.magic:
        return b"", b""
    magic, order, size = chunks.magic, chunks.order, (frames or 0) * stride

    def stored(some: list[Chunk]) -> bytes:
        count = _UNKNOWN if frames is None else frames
        kept = (chunk for chunk in some if chunk[0] not in DERIVED)
        return chunks.pack([format_chunk.with_length(chunk, count, order) for chunk in kept])

    before, after = stored(chunks.before), b"\0" * (size % 2) + stored(chunks.after)
    name, lead = (b"SSND", bytes(8)) if magic == b"FORM" else (b"data", b"")
    total = 4 + len(before) + 8 + len(lead) + size + len(after)
    is_64 = magic in (b"RF64", b"BW64") or total + 8 + _DS64 > LARGEST
    if is_64 and order == ">":
        raise InputError("AIFF and big-endian WAV cannot pass 4 GiB: write a .flac or .w64 instead")
    if is_64 or (roomy and order == "<"):
        total += 8 + _DS64
        sizes = struct.pack("<QQQI", total, size, frames or 0, 0)
        before = chunks.pack([(b"ds64", sizes) if is_64 else (b"JUNK", bytes(_DS64))]) + before
    size += len(lead)
    if is_64 or frames is None:
        total = size = _UNKNOWN
    if is_64 and magic == b"RIFF":
        magic = b"RF64"
    start = magic + struct.pack(f"{order}I", total) + chunks.form
    return start + before + name + struct.pack(f"{order}I", size) + lead, after + chunks.trailer
