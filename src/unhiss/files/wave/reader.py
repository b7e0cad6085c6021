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
from io import BufferedIOBase, BytesIO

import numpy as np

from unhiss.files.damage import CUT_OFF, JOINED, TOO_SHORT, damaged
from unhiss.files.formats.chunks import Chunk, Chunks
from unhiss.files.formats.pcm import Pcm
from unhiss.files.formats.pieces import only_zeros_from, read_up_to
from unhiss.files.kinds import KINDS
from unhiss.files.recording import RawFormat, Recording, Track, block_frames
from unhiss.files.wave import format_chunk

_SOUND = (b"data", b"SSND")
_NAME = re.compile(rb"[A-Za-z_][\w ]{3}|\(c\) ")
_UNKNOWN = 0x7FFF0000  # From here on, a size may be a placeholder.
_ENDLESS = 1 << 63
_STRAY = 1024  # bytes after the sound: fewer are junk, more are sound that the header missed


def read_chunked(file: BufferedIOBase, head: bytes, path: str | None) -> Recording:
    """Open the WAV or AIFF whose first 12 bytes, `head`, have been read from `file`."""
    chunks = Chunks(head[:4], head[8:12])
    notes: list[str] = []
    size = _read_until_sound(file, chunks, chunks.before, notes)
    if size is None:
        raise damaged("it ends before its audio begins")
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
        end = 8 + struct.unpack(f"{chunks.order}I", head[4:8])[0]
        size = _read_past_sound(file, chunks, size, end, notes)
    elif size == 0 or _is_placeholder(size):
        size = None

    parse = format_chunk.parse_comm if is_aiff else format_chunk.parse_fmt
    rate, channels, chunks.pcm, speakers = parse(chunks)
    if offset and chunks.pcm and CUT_OFF not in notes:
        frames = int.from_bytes(chunks.get(b"COMM")[2:6])
        if (size or 0) < frames * channels * chunks.pcm.width:
            raise damaged(f"its header puts the audio {offset} bytes in, where it does not fit")
    # The libraries stop at the stated length. Only FFmpeg reads on, in a WAV that states none.
    if not chunks.pcm and TOO_SHORT in notes and (stated or is_aiff):
        raise damaged("its header states too short a length for its compressed audio")
    if chunks.pcm and chunks.pcm.is_low and size and path and not _fits_low(file, size):
        chunks.pcm = replace(chunks.pcm, is_low=False)
    kind = KINDS["aiff" if is_aiff else "wav"]
    recording = Recording(path, kind, [], notes, chunks)
    if chunks.pcm:
        recording.tracks.append(_track(file, recording, rate, channels, size))
        recording.tracks[0].speakers = speakers
    return recording


def read_raw(file: BufferedIOBase, raw: RawFormat, path: str | None, head: bytes) -> Recording:
    """Open PCM that has no header. `head` is what has been read of a pipe."""
    chunks = Chunks(b"", b"", pcm=Pcm.named(raw.sample_format))
    recording = Recording(path, KINDS["raw"], [], [], chunks)
    size = None if path is None else os.path.getsize(path)
    recording.tracks.append(_track(file, recording, raw.rate, raw.channels, size, head))
    return recording


def _track(
    file: BufferedIOBase,
    recording: Recording,
    rate: int,
    channels: int,
    size: int | None,
    head: bytes = b"",
) -> Track:
    chunks, notes = recording.chunks, recording.notes
    assert chunks and chunks.pcm
    pcm, stride = chunks.pcm, chunks.pcm.width * channels
    start = None if recording.path is None else file.tell()
    # From a pipe, take what has arrived and do not wait for a full block.
    read = getattr(file, "read1", file.read) if start is None else file.read

    def blocks() -> Iterator[np.ndarray]:
        if start is not None:
            file.seek(start)
        left, spare = _ENDLESS if size is None else size, b""
        first = head
        while True:
            data = first or (read(min(left, block_frames(channels) * stride)) if left else b"")
            first = b""
            if not left and start is None and size is not None:
                data, left = _past_stated_end(file, chunks, size, notes), _ENDLESS
            if not data:
                break
            left -= len(data)
            data = spare + data
            whole = len(data) - len(data) % stride
            spare = data[whole:]
            if whole:
                yield pcm.unpack(data[:whole], channels)
        if size is not None and 0 < left <= size:
            notes.append(CUT_OFF)
        elif spare and not chunks.magic:
            notes.append(f"the input ends inside a frame: {len(spare)} bytes were left out")

    frames = None if size is None else size // stride
    return Track(rate, channels, frames, pcm.codec, pcm.bits, blocks)


def _read_until_sound(
    file: BufferedIOBase, chunks: Chunks, found: list[Chunk], notes: list[str]
) -> int | None:
    """Add chunks to `found` until the sound begins, and return its stated size."""
    padded = False
    while head := file.read(8):
        if padded and not _NAME.match(head):  # Some writers leave the pad byte out.
            head = head[1:] + file.read(1)
        if found is chunks.after and (head.startswith((b"TAG", b"APETAGEX")) or _is_id3(head)):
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


def _read_past_sound(
    file: BufferedIOBase, chunks: Chunks, size: int, end: int, notes: list[str]
) -> int:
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
    length = int.from_bytes(head[pad + 4 : pad + 8], "big" if chunks.order == ">" else "little")
    is_chunk = _NAME.match(head, pad) and (length <= rest or start + size + 8 < end < _UNKNOWN)
    is_junk = size and (rest < _STRAY or only_zeros_from(file, start + size))
    if is_chunk or is_junk or _is_id3(head[pad:]):
        file.seek(start + size + pad)
        _read_until_sound(file, chunks, chunks.after, notes)
    elif rest:  # The recorder stopped before it wrote the length, or the length wrapped.
        if not _is_placeholder(size):
            notes.append(TOO_SHORT)
        size = held
    file.seek(start)
    return size


def _past_stated_end(file: BufferedIOBase, chunks: Chunks, size: int, notes: list[str]) -> bytes:
    """In a pipe, read the chunks after the sound. If more sound comes instead, return its start."""
    data = file.read(_STRAY)
    pad = 0 if _NAME.match(data) else size % 2
    if len(data) == _STRAY and not (_NAME.match(data, pad) or _is_id3(data[pad:])):
        notes.append(TOO_SHORT)
        return data
    _read_until_sound(BytesIO(data[pad:] + file.read()), chunks, chunks.after, notes)
    return b""


def _fits_low(file: BufferedIOBase, size: int) -> bool:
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


def _is_id3(head: bytes) -> bool:
    return head[:4] in (b"ID3\2", b"ID3\3", b"ID3\4")


def _is_placeholder(size: int) -> bool:
    """Whether this is a size that ffmpeg, sox or arecord write when they do not know it."""
    return _UNKNOWN <= size <= 0x80000000 or 0xFFFF0000 <= size <= 0xFFFFFFFF
