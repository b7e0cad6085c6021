"""Reading WAV and AIFF chunk by chunk, from a file or as the bytes arrive through a pipe.

Neither libsndfile nor FFmpeg hands over a recorder's own chunks or reads every PCM depth, and the
layout is simple, so uncompressed samples are read here. Compressed ones go to the libraries.
"""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import BinaryIO

import numpy as np

from unhiss.files.damage import CUT_OFF, ENDS_EARLY, JOINED, TOO_SHORT, damaged
from unhiss.files.formats.chunks import Chunk, Chunks
from unhiss.files.formats.pcm import Pcm
from unhiss.files.formats.pieces import only_zeros_from, read_arrived, read_up_to
from unhiss.files.kinds import KINDS
from unhiss.files.recording import RawFormat, Recording, Track, block_frames
from unhiss.files.wave.format_chunk import Format, parse_comm, parse_fmt

_SOUND = (b"data", b"SSND")
_ID3 = (b"ID3\2", b"ID3\3", b"ID3\4")
_NAME = re.compile(rb"[A-Za-z_][\w ]{3}|\(c\) ")
_UNKNOWN = 0x7FFF0000  # From here on, a size may be a placeholder.
_STRAY = 1024  # bytes after the sound: fewer are junk, more are sound that the header missed


def read_chunked(file: BinaryIO, head: bytes, path: str | None) -> Recording:
    """Open the WAV or AIFF whose first 12 bytes, `head`, have been read from `file`."""
    chunks = Chunks(head[:4], head[8:12])
    notes: list[str] = []
    size = _read_until_sound(file, chunks, chunks.before, notes)
    if size is None:
        raise damaged(ENDS_EARLY)
    is_aiff = chunks.magic == b"FORM"
    if size == 0xFFFFFFFF and len(chunks.get(b"ds64")) >= 16:
        size = int.from_bytes(chunks.get(b"ds64")[8:16], "little") or size
    offset = int.from_bytes(file.read(8)[:4]) if is_aiff else 0
    if is_aiff:
        size = max(0, size - 8 - offset)
        if offset and file.seek(offset, os.SEEK_CUR) >= os.fstat(file.fileno()).st_size:
            raise damaged(f"its header puts the audio {offset} bytes in, past the end of the file")
    stated = size
    if path is not None:
        end = 8 + int.from_bytes(head[4:8], chunks.byteorder)
        size = _read_past_sound(file, chunks, size, end, notes)
    elif size == 0 or _is_placeholder(size):
        size = None

    rate, channels, chunks.pcm, speakers = parse_comm(chunks) if is_aiff else parse_fmt(chunks)
    if offset and chunks.pcm and CUT_OFF not in notes:
        frames = int.from_bytes(chunks.get(b"COMM")[2:6])
        if (size or 0) < frames * channels * chunks.pcm.width:
            raise damaged(f"its header puts the audio {offset} bytes in, where it does not fit")
    # The libraries stop at the stated length. Only FFmpeg reads on, in a WAV that states none.
    if not chunks.pcm and TOO_SHORT in notes and (stated or is_aiff):
        raise damaged("its header states too short a length for its compressed audio")
    if chunks.pcm and chunks.pcm.is_low and size and path and not _fits_low(file, size):
        chunks.pcm = replace(chunks.pcm, is_low=False)
    recording = Recording(path, KINDS["aiff" if is_aiff else "wav"], [], notes, chunks)
    if chunks.pcm:
        _add_track(recording, file, (rate, channels, chunks.pcm, speakers), size)
    return recording


def read_raw(file: BinaryIO, raw: RawFormat, path: str | None, head: bytes) -> Recording:
    """Open PCM that has no header. `head` is what has been read from `file`."""
    pcm, size = Pcm.named(raw.sample_format), None
    recording = Recording(path, KINDS["raw"], [], [], Chunks(b"", b"", pcm=pcm))
    if path is not None:
        file.seek(0)
        size, head = os.path.getsize(path), b""
    _add_track(recording, file, (raw.rate, raw.channels, pcm, 0), size, head)
    return recording


def _add_track(
    recording: Recording, file: BinaryIO, format: Format, size: int | None, head: bytes = b""
) -> None:
    """The sound is `head` and then `size` bytes of `file`, or all the rest if that is None."""
    (rate, channels, pcm, speakers), chunks, notes = format, recording.chunks, recording.notes
    assert chunks and pcm
    stride, start = pcm.width * channels, file.tell() if recording.path else None
    step = block_frames(channels) * stride
    read = file.read if recording.path else partial(read_arrived, file)

    def pieces() -> Iterator[bytes]:
        yield head
        if start is not None:
            file.seek(start)
        left = size
        while left and (data := read(min(left, step))):
            left -= len(data)
            yield data
        if left:
            notes.append(CUT_OFF)
        elif start is None:
            data = read(step) if size is None else _past_stated_end(file, chunks, size, notes)
            while data:
                yield data
                data = read(step)

    def blocks() -> Iterator[np.ndarray]:
        spare = b""
        for piece in pieces():
            data = spare + piece
            whole = len(data) - len(data) % stride
            spare = data[whole:]
            if whole:
                yield pcm.unpack(data[:whole], channels)
        if spare and not chunks.magic:
            notes.append(f"the input ends inside a frame: {len(spare)} bytes were left out")

    frames = None if size is None else size // stride
    recording.tracks.append(Track(rate, channels, frames, pcm.codec, pcm.bits, blocks, speakers))


def _read_until_sound(
    file: BinaryIO, chunks: Chunks, found: list[Chunk], notes: list[str]
) -> int | None:
    """Add chunks to `found` until the sound begins, and return its stated size."""
    padded = False
    while head := file.read(8):
        if padded and not _NAME.match(head):  # Some writers leave the pad byte out.
            head = head[1:] + file.read(1)
        if found is chunks.after and head.startswith((b"TAG", b"APETAGEX", *_ID3)):
            chunks.trailer = head + file.read()
        elif len(head) < 8 or (found is chunks.after and not _NAME.match(head)):
            if head.strip(b"\0"):
                notes.append("not kept: stray bytes after the last chunk")
            break
        else:
            name, size = struct.unpack(f"{chunks.order}4sI", head)
            if name in _SOUND and found is chunks.before:
                return int(size)
            if name in _SOUND or name in (b"RIFF", b"RIFX", b"RF64", b"BW64", b"FORM"):
                raise damaged(JOINED)
            body = read_up_to(file, size)
            if len(body) < size:
                notes.append(f"not kept: the chunk {name.decode('latin-1')!r}, which is cut off")
                break
            if name.strip(b"\0"):
                found.append((name, body))
            padded = bool(size % 2)
    return None


def _read_past_sound(file: BinaryIO, chunks: Chunks, size: int, end: int, notes: list[str]) -> int:
    """Read the chunks after the sound, and return its true size. `end` is the file's, as stated."""
    start = file.tell()
    held = file.seek(0, os.SEEK_END) - start
    if size > held:
        if not _is_placeholder(size):
            notes.append(CUT_OFF)
        size = held
    file.seek(start + size)
    head, rest = file.read(9), held - size
    pad = 0 if _NAME.match(head) else size % 2
    length = int.from_bytes(head[pad + 4 : pad + 8], chunks.byteorder)
    is_chunk = _NAME.match(head, pad) and (length <= rest or start + size + 8 < end < _UNKNOWN)
    is_junk = size and (rest < _STRAY or only_zeros_from(file, start + size))
    if is_chunk or is_junk or head.startswith(_ID3, pad):
        file.seek(start + size + pad)
        _read_until_sound(file, chunks, chunks.after, notes)
    elif rest:  # The recorder stopped before it wrote the length, or the length wrapped.
        if not _is_placeholder(size):
            notes.append(TOO_SHORT)
        size = held
    file.seek(start)
    return size


def _past_stated_end(file: BinaryIO, chunks: Chunks, size: int, notes: list[str]) -> bytes:
    """In a pipe, read the chunks after the sound. If more sound comes instead, return its start."""
    data = file.read(_STRAY)
    pad = 0 if _NAME.match(data) else size % 2
    if len(data) == _STRAY and not (_NAME.match(data, pad) or data.startswith(_ID3, pad)):
        notes.append(TOO_SHORT)
        return data
    _read_until_sound(BytesIO(data[pad:] + file.read()), chunks, chunks.after, notes)
    return b""


def _fits_low(file: BinaryIO, size: int) -> bool:
    """Whether the next `size` bytes can be S24_LE, whose top byte is the sign or else always 0."""
    start, least, most, lowest = file.tell(), 0, 0, False
    for at in range(0, size - 3, 1 << 20):
        words = np.frombuffer(file.read(min(1 << 20, size - at) // 4 * 4), "<i4")
        least, most = min(least, int(words.min())), max(most, int(words.max()))
        lowest = lowest or bool((words & 0xFF).any())
        if most >= 1 << 24 or least < -1 << 23:
            break
    file.seek(start)
    return -1 << 23 <= least <= most < 1 << 23 or (least == 0 and most < 1 << 24 and lowest)


def _is_placeholder(size: int) -> bool:
    """Whether this is a size that ffmpeg, sox or arecord write when they do not know it."""
    return _UNKNOWN <= size <= 0x80000000 or 0xFFFF0000 <= size <= 0xFFFFFFFF
