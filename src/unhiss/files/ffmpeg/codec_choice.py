"""Choosing the codec, bit rate, depth and layout that keep a track as it was."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import av
import numpy as np

from unhiss.errors import InputError
from unhiss.files.containers import marked_padding, open_container, packets_of
from unhiss.files.decode import surround_at_back
from unhiss.files.kinds import Kind
from unhiss.files.recording import Recording, Track
from unhiss.files.writing import depth_note

# Each lossy codec's encoder, and the bits a second and channel that a conversion gets.
_LOSSY = {
    "mp3": ("libmp3lame", 96_000),
    "aac": ("aac", 96_000),
    "opus": ("libopus", 64_000),
    "vorbis": ("vorbis", 80_000),
    "mp2": ("mp2", 128_000),
    "ac3": ("ac3", 96_000),
    "eac3": ("eac3", 96_000),
    "wmav2": ("wmav2", 96_000),
}
_DEPTHS = {"flac": (16, 24, 32), "alac": (16, 24), "wavpack": (8, 16, 24, 32), "pcm": (16, 24, 32)}
_COMPANDED = {"ulaw": "pcm_mulaw", "alaw": "pcm_alaw"}
# Layouts to try for 1 to 8 channels. One with no LFE comes first, as lossy codecs low-pass it.
_LAYOUTS = [
    *(["mono"], ["stereo"], ["3.0"], ["quad", "4.0"], ["5.0"], ["6.0", "5.1"]),
    *(["7.0", "6.1", "6.1(back)"], ["octagonal", "7.1", "7.1(wide)"]),
]
_LONGEST_LEAD = 4096  # frames. To skip more is an edit, not an encoder's delay.
_SURVEYED = 20_000  # packets, about seven minutes


@dataclass
class Encoding:
    """The settings of one encoder."""

    encoder: str
    rate: int
    layout: str = ""
    bits: int | None = None  # of the integers it is given; None for floats
    format: str = "flt"  # of the frames it is given
    bit_rate: int = 0
    options: dict[str, str] = field(default_factory=dict)
    delay: int = 0  # frames that it puts before the audio
    source_delay: int = 0  # frames that the source tells players to skip
    has_unmarked_delay: bool = False  # whether the source starts with its delay and does not say so
    lead: int = 0  # frames of silence to put before the audio
    original_rate: bytes = b""  # the field of an Ogg Opus header

    def apply(self, context: Any) -> None:
        """Set up and open a codec context."""
        formats = [each.name for each in context.codec.audio_formats]
        context.format = next(
            (name for name in formats if name.startswith(self.format)), formats[0]
        )
        context.sample_rate, context.layout = self.rate, self.layout
        context.bit_rate, context.options = self.bit_rate, dict(self.options)
        context.thread_count = 1
        context.open()


def choose(source: Recording, track: Track, kind: Kind, notes: list[str]) -> Encoding:
    """The encoding of `track` in a file of `kind`."""
    codec = "wavpack" if kind.name == "wv" else track.codec
    is_same = kind is source.kind
    fits = is_same or kind.also == "*" or codec in kind.also.split()
    if not (fits and codec in (*_LOSSY, *_DEPTHS, *_COMPANDED, "float")):
        codec = kind.codec
        if is_same and codec != track.codec and kind.name != "wv":
            notes.append(f"not kept: the codec; {track.codec} has no encoder, and became {codec}")
    if codec in _LOSSY:
        encoding = _lossy(source, track, codec, notes)
    else:
        encoding = _lossless(source, track, codec, kind, notes)
    if encoding.rate != track.rate:
        notes.append(f"not kept: the rate; {codec} stores {track.rate} Hz as {encoding.rate} Hz")
    if codec != "vorbis":
        encoding = _with_layout(encoding, track, codec)
    if codec == "aac" and kind.demuxer == source.kind.demuxer == "mov":
        # With the source's delay, packets end where its did, even for players that ignore marks.
        longer = encoding.source_delay - encoding.delay
        encoding.lead = longer if 0 < longer < _LONGEST_LEAD else 0
    return encoding


def _lossless(
    source: Recording, track: Track, codec: str, kind: Kind, notes: list[str]
) -> Encoding:
    order = "be" if kind.name == "au" else "le"
    own = None
    if kind is source.kind and track.codec in ("pcm", "float"):
        with open_container(str(source.path), kind) as container:
            stream: Any = container.streams[track.stream or 0]
            own = stream.codec_context.codec.canonical_name
    if codec in _COMPANDED:
        return Encoding(_COMPANDED[codec], track.rate, bits=16, format="s16")
    if codec == "float":
        name = own or f"pcm_f{track.bits}{order}"
        return Encoding(name, track.rate, format="dbl" if track.bits == 64 else "flt")
    if codec == "wavpack" and track.codec == "float":
        if track.bits != 32:
            notes.append(depth_note(track, 32))
        return Encoding(codec, track.rate)
    wanted = track.bits or 16
    depths = (wanted,) if own else _DEPTHS[codec][: 2 if track.codec == "float" else None]
    bits = next((depth for depth in depths if depth >= wanted), depths[-1])
    if bits != wanted or track.codec == "float":
        notes.append(depth_note(track, bits))
    name = (own or f"pcm_s{bits}{order}") if codec == "pcm" else codec
    format = "u8" if bits <= 8 else "s16" if bits <= 16 else "s32"
    options = {"bits_per_raw_sample": str(bits), "strict": "experimental"}  # for 32-bit FLAC
    return Encoding(name, track.rate, "", min(bits, wanted), format, options=options)


def _lossy(source: Recording, track: Track, codec: str, notes: list[str]) -> Encoding:
    name, per_channel = _LOSSY[codec]
    rates = sorted(av.Codec(name, "w").audio_rates or [track.rate])
    rate = next((rate for rate in rates if rate >= track.rate), rates[-1])
    if rate != track.rate and track.ratio != 1:
        raise InputError(
            f"{codec} cannot store {track.rate} Hz: choose from {', '.join(map(str, rates))}"
        )
    usual = per_channel * track.channels // _saving(rate)
    encoding = Encoding(name, rate, bit_rate=usual)
    if codec == track.codec:
        with open_container(str(source.path), source.kind) as container:
            _imitate(encoding, container, container.streams[track.stream or 0], notes)
    if codec == track.codec and track.ratio != 1:  # The old delay and header no longer apply.
        encoding.source_delay, encoding.has_unmarked_delay, encoding.original_rate = 0, False, b""
        if _saving(rate) > _saving(int(rate / track.ratio)):
            encoding.bit_rate = min(encoding.bit_rate, usual)
    return encoding


def _saving(rate: int) -> int:
    """How many times fewer bits a second than full-band audio this rate gets."""
    return 1 if rate > 24_000 else 2 if rate > 12_000 else 4


def _imitate(encoding: Encoding, container: Any, stream: Any, notes: list[str]) -> None:
    """Give `encoding` the bit rate of `stream`, and what else its packets show."""
    context = stream.codec_context
    sizes: list[int] = []
    times: list[int] = []
    with suppress(InputError):  # Decoding will report it.
        for packet in islice(packets_of(container, [stream]), _SURVEYED):
            if not sizes:
                encoding.has_unmarked_delay = not packet.has_sidedata("skip_samples")
                encoding.source_delay = marked_padding(packet)[0]
            sizes.append(packet.size)
            times.append(packet.pts or 0)
    seconds = (times[-1] - times[0]) * stream.time_base if times else 0
    measured = round(8 * sum(sizes[:-1]) / seconds) if seconds > 0 else 0
    encoding.bit_rate = context.bit_rate or measured or encoding.bit_rate

    if encoding.encoder == "libmp3lame" and len(sizes) > 2:
        usual = np.median(sizes)
        if np.mean(np.abs(np.subtract(sizes, usual)) > 1) < 0.01:  # A constant bit rate.
            encoding.bit_rate = (
                round(usual * context.sample_rate / context.frame_size / 1000) * 8000
            )
        else:
            encoding.options["abr"] = "1"
            if measured and len(sizes) < _SURVEYED:
                encoding.bit_rate = measured
    elif encoding.encoder == "libopus":
        encoding.original_rate = (context.extradata or b"")[12:16]
        low, high = 6_000 * context.channels, 256_000 * context.channels
        encoding.bit_rate = min(max(encoding.bit_rate, low), high)
    elif encoding.encoder == "aac" and (profile := context.profile or "LC") != "LC":
        factor = 2 if profile.startswith("HE") else 1  # LC would sound poor at HE-AAC's rates.
        encoding.bit_rate *= factor
        notes.append(
            f"not kept: the AAC profile; {profile} became LC at {encoding.bit_rate // 1000} kbit/s"
        )


def _with_layout(encoding: Encoding, track: Track, codec: str) -> Encoding:
    """The first layout that the encoder accepts. Trying it also measures the encoder's delay."""
    count, mask = track.channels, track.speakers
    masks = [mask, surround_at_back(mask)] if mask.bit_count() == count else []
    if codec != track.codec and codec in _LOSSY:
        masks.reverse()
    if count <= 2 and (codec in _LOSSY or codec == "alac"):
        masks = []
    candidates = [replace(encoding, layout=hex(each)) for each in masks]
    unnamed = replace(encoding, layout=f"{count} channels")
    if codec == "opus":
        unnamed.options = {"mapping_family": "255"}
    if count > 2 and codec not in ("aac", "alac"):
        candidates.append(unnamed)
    if count <= len(_LAYOUTS):
        candidates += [replace(encoding, layout=name) for name in _LAYOUTS[count - 1]]
    for candidate in candidates:
        with suppress(av.FFmpegError, ValueError):
            candidate.delay = measure_delay(candidate, count)
            return candidate
    raise InputError(
        f"{codec} cannot store {count} channels at {track.rate} Hz: write a .wav instead"
    )


def measure_delay(encoding: Encoding, channels: int) -> int:
    """The frames that the encoder puts before the audio."""
    context: Any = av.CodecContext.create(encoding.encoder, "w")
    encoding.apply(context)
    silence = np.zeros((1, 2048 * channels), np.float32)
    frame = av.AudioFrame.from_ndarray(silence, "flt", encoding.layout)
    frame.sample_rate, frame.pts, frame.time_base = encoding.rate, 0, context.time_base
    packets = context.encode(frame) + context.encode(None)
    return int(-packets[0].pts)
