"""The chunks that state the sample format: `fmt ` in WAV and `COMM` in AIFF."""

from __future__ import annotations

import struct

from unhiss.files.damage import damaged
from unhiss.files.formats.chunks import Chunk, Chunks, extended
from unhiss.files.formats.pcm import Pcm
from unhiss.files.recording import Track

Format = tuple[int, int, Pcm | None, int]  # rate, channels, samples, speakers

_WAVE_TAGS = {"pcm": 1, "float": 3, "alaw": 6, "ulaw": 7}
_EXTENSIBLE = 0xFFFE
_GUID_TAIL = bytes.fromhex("00001000800000aa00389b71")
_AIFC_TYPES = {
    b"fl32": Pcm("float", 4, 32, ">"),
    b"fl64": Pcm("float", 8, 64, ">"),
    b"ulaw": Pcm("ulaw", 1, 16),
    b"alaw": Pcm("alaw", 1, 16),
}
_AIFC_VERSION = bytes.fromhex("a2805140")
_USE_BITMAP = 1 << 16  # Core Audio's layout tag for "see the channel mask"


def parse_fmt(chunks: Chunks) -> Format:
    """The format of a WAV."""
    body, order, speakers = chunks.get(b"fmt "), chunks.order, 0
    if len(body) < 16:
        raise damaged("its format chunk is missing or incomplete")
    tag, channels, rate, _, stride, bits = struct.unpack_from(f"{order}HHIIHH", body)
    # arecord writes S24_LE under a header that, by the standard, means the top three bytes.
    is_low = (tag, bits, stride, order) == (_WAVE_TAGS["pcm"], 24, 4 * channels, "<")
    if tag == _EXTENSIBLE and len(body) >= 40:
        valid, speakers, tag = struct.unpack_from(f"{order}HII", body, 18)
        bits = valid if 0 < valid < bits else bits
    codec = next((name for name, number in _WAVE_TAGS.items() if number == tag), None)
    if codec is None:
        return rate, channels, None, speakers
    width, spare = divmod(stride, channels or 1)
    widths = {"pcm": range(1, 9), "float": (4, 8)}.get(codec, (1,))
    if not channels or spare or width not in widths or not 0 < bits <= 8 * width:
        raise damaged(
            f"its header gives {stride} bytes a frame for {channels} channels of {bits} bits"
        )
    bits = {"pcm": bits, "float": 8 * width}.get(codec, 16)
    unsigned = codec == "pcm" and width == 1
    return rate, channels, Pcm(codec, width, bits, order, unsigned, is_low), speakers


def parse_comm(chunks: Chunks) -> Format:
    """The format of an AIFF or AIFF-C."""
    body = chunks.get(b"COMM")
    if len(body) < 18:
        raise damaged("its format chunk is missing or incomplete")
    channels, _, bits, exponent, mantissa = struct.unpack_from(">HIHHQ", body)
    rate = round(mantissa * 2.0 ** min(exponent - 16383 - 63, 0))  # an 80-bit float
    name = body[18:22].lower() if chunks.form == b"AIFC" else b"none"
    pcm = _AIFC_TYPES.get(name)
    if name in (b"none", b"twos", b"sowt", b"in24", b"in32", b"raw "):
        if not 0 < bits <= 64:
            raise damaged(f"its header gives {bits} bits a sample")
        pcm = Pcm("pcm", -(-bits // 8), bits, "<" if name == b"sowt" else ">", name == b"raw ")
    if not channels:
        raise damaged("its header gives no channels")
    tag, mask = struct.unpack_from(">II", chunks.get(b"CHAN").ljust(8, b"\0"))
    return rate, channels, pcm, mask if tag == _USE_BITMAP else 0


def new_chunks(track: Track, order: str) -> Chunks:
    """The chunks of a new, untagged WAV or, if `order` is ">", AIFF."""
    return (_new_wav if order == "<" else _new_aiff)(track, track.as_pcm(order))


def _new_wav(track: Track, pcm: Pcm) -> Chunks:
    tag, stride = _WAVE_TAGS[pcm.codec], pcm.width * track.channels
    fields = struct.pack(
        "<HIIHH", track.channels, track.rate, track.rate * stride, stride, 8 * pcm.width
    )
    valid = pcm.bits if pcm.codec == "pcm" else 8 * pcm.width
    if track.channels > 2 or valid % 8 or track.speakers not in (0, 3, 4):
        extra = struct.pack("<HHII", 22, valid, track.speakers & 0x3FFFF, tag) + _GUID_TAIL
        tag = _EXTENSIBLE
    else:
        extra = b"" if pcm.codec == "pcm" else b"\0\0"
    fmt = (b"fmt ", struct.pack("<H", tag) + fields + extra)
    fact = [] if pcm.codec == "pcm" else [(b"fact", bytes(4))]
    return Chunks(b"RIFF", b"WAVE", [fmt, *fact], pcm=pcm)


def _new_aiff(track: Track, pcm: Pcm) -> Chunks:
    """AIFF-C, if the samples are not integers."""
    body = struct.pack(">HIH", track.channels, 0, pcm.bits) + extended(track.rate)
    chunks = [(b"COMM", body)]
    if pcm.codec != "pcm":
        name = next(name for name, known in _AIFC_TYPES.items() if known == pcm)
        chunks = [(b"FVER", _AIFC_VERSION), (b"COMM", body + name + b"\0\0")]
    if track.channels > 2 and track.speakers:
        chunks.append((b"CHAN", struct.pack(">III", _USE_BITMAP, track.speakers & 0x3FFFF, 0)))
    return Chunks(b"FORM", b"AIFF" if pcm.codec == "pcm" else b"AIFC", chunks, pcm=pcm)


def with_length(chunk: Chunk, frames: int, order: str) -> Chunk:
    """`chunk`, with the count of frames put right if it holds one."""
    name, body = chunk
    count = struct.pack(f"{order}I", min(frames, 0xFFFFFFFF))
    if name == b"COMM":
        return name, body[:2] + count + body[6:]
    return (name, count + body[4:]) if name == b"fact" else chunk
