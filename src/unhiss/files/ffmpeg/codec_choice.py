"""Choosing the codec, bit rate, depth and layout that keep a track as it was."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import av
import numpy as np

from unhiss.errors import InputError
from unhiss.files.ffmpeg.containers import marked_padding, open_container, packets_of
from unhiss.files.ffmpeg.reader import surround_at_back
from unhiss.files.kinds import Kind
from unhiss.files.recording import Recording, Track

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
class EncoderSettings:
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


def choose(source: Recording, track: Track, kind: Kind, notes: list[str]) -> EncoderSettings:
    """The encoder's settings for `track` in a file of `kind`."""
    codec = kind.codec if kind.codec == "wavpack" else track.codec  # It holds floats too.
    is_same = kind is source.kind
    fits = is_same or kind.keeps(codec)
    if not (fits and codec in (*_LOSSY, *_DEPTHS, *_COMPANDED, "float")):
        codec = kind.codec
        if is_same and codec != track.codec:
            notes.append(f"not kept: the codec; {track.codec} has no encoder, and became {codec}")
    if codec in _LOSSY:
        settings = _lossy(source, track, codec, notes)
    else:
        settings = _lossless(source, track, codec, kind, notes)
    if settings.rate != track.rate:
        notes.append(f"not kept: the rate; {codec} stores {track.rate} Hz as {settings.rate} Hz")
    if codec != "vorbis":
        settings = _with_layout(settings, track, codec)
    if codec == "aac" and kind.is_mp4 and source.kind.is_mp4:
        # With the source's delay, packets end where its did, even for players that ignore marks.
        longer = settings.source_delay - settings.delay
        settings.lead = longer if 0 < longer < _LONGEST_LEAD else 0
    return settings


def _lossless(
    source: Recording, track: Track, codec: str, kind: Kind, notes: list[str]
) -> EncoderSettings:
    order = "be" if kind.order == ">" else "le"
    own = None
    if kind is source.kind and track.codec in ("pcm", "float"):
        with open_container(str(source.path), kind) as container:
            stream: Any = container.streams[track.stream or 0]
            own = stream.codec_context.codec.canonical_name
    if codec in _COMPANDED:
        return EncoderSettings(_COMPANDED[codec], track.rate, bits=16, format="s16")
    if codec == "float":
        name = own or f"pcm_f{track.bits}{order}"
        return EncoderSettings(name, track.rate, format="dbl" if track.bits == 64 else "flt")
    if codec == "wavpack" and track.codec == "float":
        if track.bits != 32:
            notes.append(track.depth_note(32))
        return EncoderSettings(codec, track.rate)
    wanted = track.bits or 16
    depths = (wanted,) if own else _DEPTHS[codec][: 2 if track.codec == "float" else None]
    bits = next((depth for depth in depths if depth >= wanted), depths[-1])
    if bits != wanted or track.codec == "float":
        notes.append(track.depth_note(bits))
    name = (own or f"pcm_s{bits}{order}") if codec == "pcm" else codec
    format = "u8" if bits <= 8 else "s16" if bits <= 16 else "s32"
    options = {"bits_per_raw_sample": str(bits), "strict": "experimental"}  # for 32-bit FLAC
    return EncoderSettings(name, track.rate, "", min(bits, wanted), format, options=options)


def _lossy(source: Recording, track: Track, codec: str, notes: list[str]) -> EncoderSettings:
    name, per_channel = _LOSSY[codec]
    rates = sorted(av.Codec(name, "w").audio_rates or [track.rate])
    rate = next((rate for rate in rates if rate >= track.rate), rates[-1])
    if rate != track.rate and track.ratio != 1:
        raise InputError(
            f"{codec} cannot store {track.rate} Hz: choose from {', '.join(map(str, rates))}"
        )
    usual = per_channel * track.channels // _saving(rate)
    settings = EncoderSettings(name, rate, bit_rate=usual)
    if codec == track.codec:
        with open_container(str(source.path), source.kind) as container:
            _imitate(settings, container, container.streams[track.stream or 0], notes)
    if codec == track.codec and track.ratio != 1:  # The old delay and header no longer apply.
        settings.source_delay, settings.has_unmarked_delay, settings.original_rate = 0, False, b""
        if _saving(rate) > _saving(int(rate / track.ratio)):
            settings.bit_rate = min(settings.bit_rate, usual)
    return settings


def _saving(rate: int) -> int:
    """How many times fewer bits a second than full-band audio this rate gets."""
    return 1 if rate > 24_000 else 2 if rate > 12_000 else 4


def _imitate(settings: EncoderSettings, container: Any, stream: Any, notes: list[str]) -> None:
    """Give `settings` the bit rate of `stream`, and what else its packets show."""
    context = stream.codec_context
    sizes: list[int] = []
    times: list[int] = []
    with suppress(InputError):  # Decoding will report it.
        for packet in islice(packets_of(container, [stream]), _SURVEYED):
            if not sizes:
                settings.has_unmarked_delay = not packet.has_sidedata("skip_samples")
                settings.source_delay = marked_padding(packet)[0]
            sizes.append(packet.size)
            times.append(packet.pts or 0)
    seconds = (times[-1] - times[0]) * stream.time_base if times else 0
    measured = round(8 * sum(sizes[:-1]) / seconds) if seconds > 0 else 0
    settings.bit_rate = context.bit_rate or measured or settings.bit_rate

    if settings.encoder == "libmp3lame" and len(sizes) > 2:
        usual = np.median(sizes)
        if np.mean(np.abs(np.subtract(sizes, usual)) > 1) < 0.01:  # A constant bit rate.
            settings.bit_rate = (
                round(usual * context.sample_rate / context.frame_size / 1000) * 8000
            )
        else:
            settings.options["abr"] = "1"
            if measured and len(sizes) < _SURVEYED:
                settings.bit_rate = measured
    elif settings.encoder == "libopus":
        settings.original_rate = (context.extradata or b"")[12:16]
        low, high = 6_000 * context.channels, 256_000 * context.channels
        settings.bit_rate = min(max(settings.bit_rate, low), high)
    elif settings.encoder == "aac" and (profile := context.profile or "LC") != "LC":
        factor = 2 if profile.startswith("HE") else 1  # LC would sound poor at HE-AAC's rates.
        settings.bit_rate *= factor
        notes.append(
            f"not kept: the AAC profile; {profile} became LC at {settings.bit_rate // 1000} kbit/s"
        )


def _with_layout(settings: EncoderSettings, track: Track, codec: str) -> EncoderSettings:
    """The first layout that the encoder accepts. Trying it also measures the encoder's delay."""
    count, mask = track.channels, track.speakers
    masks = [mask, surround_at_back(mask)] if mask.bit_count() == count else []
    if codec != track.codec and codec in _LOSSY:
        masks.reverse()
    if count <= 2 and (codec in _LOSSY or codec == "alac"):
        masks = []
    candidates = [replace(settings, layout=hex(each)) for each in masks]
    unnamed = replace(settings, layout=f"{count} channels")
    if codec == "opus":
        unnamed.options = {"mapping_family": "255"}
    if count > 2 and codec not in ("aac", "alac"):
        candidates.append(unnamed)
    if count <= len(_LAYOUTS):
        candidates += [replace(settings, layout=name) for name in _LAYOUTS[count - 1]]
    for candidate in candidates:
        with suppress(av.FFmpegError, ValueError):
            candidate.delay = measure_delay(candidate, count)
            return candidate
    raise InputError(
        f"{codec} cannot store {count} channels at {track.rate} Hz: write a .wav instead"
    )


def measure_delay(settings: EncoderSettings, channels: int) -> int:
    """The frames that the encoder puts before the audio."""
    context: Any = av.CodecContext.create(settings.encoder, "w")
    settings.apply(context)
    silence = np.zeros((1, 2048 * channels), np.float32)
    frame = av.AudioFrame.from_ndarray(silence, "flt", settings.layout)
    frame.sample_rate, frame.pts, frame.time_base = settings.rate, 0, context.time_base
    packets = context.encode(frame) + context.encode(None)
    return int(-packets[0].pts)
