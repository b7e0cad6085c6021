"""Decoding the audio tracks of compressed files and videos with FFmpeg."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import islice

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer

from unhiss.errors import InputError
from unhiss.files.damage import CUT_OFF, ENDS_EARLY, TOO_SHORT, damaged
from unhiss.files.ffmpeg.containers import open_container, packets_of
from unhiss.files.ffmpeg.demuxer import Demuxer
from unhiss.files.formats import integrity
from unhiss.files.formats.pcm import to_float
from unhiss.files.kinds import KINDS, Kind
from unhiss.files.recording import NotAudioError, Recording, Track, block_frames
from unhiss.files.tags import id3

# In the order of the bits in a channel mask.
_SPEAKERS = "FL FR FC LFE BL BR FLC FRC BC SL SR TC TFL TFC TFR TBL TBC TBR"
_BITS = {name: 1 << bit for bit, name in enumerate(_SPEAKERS.split())}
_CHECKSUMMED = ("flac", "wavpack", "tta", "ac3", "eac3")
_LARGEST_FRAME = 8192


@dataclass(kw_only=True)
class Media(Recording):
    """A recording whose tracks FFmpeg decodes."""

    demuxer: Demuxer


def read_media(path: str, kind: Kind | None, notes: list[str]) -> Media:
    """Describe the audio tracks of `path`. The file is opened anew when they are read."""
    is_cut = bool(kind and integrity.is_cut_off(path, kind))
    if is_cut:
        notes.append(CUT_OFF)
    with open_container(path, kind) as container:
        streams = container.streams.audio
        if not streams:
            raise damaged(ENDS_EARLY) if is_cut else NotAudioError("the file has no audio track")
        if kind is None or not kind.demuxer:
            kind = _kind_of(container)
        recording = Media(path, kind, [], notes, demuxer=Demuxer(path, kind))
        recording.tracks += [_track(recording, container, stream) for stream in streams]
    if kind.has_outer_tags and id3.covers_audio(path):
        notes.append("the ID3 tag's stated size covers the start of the audio, which was left out")
    return recording


def speakers_of(layout: av.AudioLayout) -> int:
    """The channel mask of a layout, or 0 if it has none."""
    bits = [_BITS.get(channel.name, 0) for channel in layout.channels]
    return sum(bits) if all(bits) and bits == sorted(set(bits)) else 0


def surround_at_back(mask: int) -> int:
    """Codecs differ on whether the one surround pair of 5.1 is at the side or at the back."""
    back, side = 0x30, 0x600
    return mask ^ side | back if mask & (back | side | _BITS["BC"]) == side else mask


def _kind_of(container: InputContainer) -> Kind:
    """The kind of a file whose first bytes did not settle it."""
    name = container.format.name.split(",")[0]
    context = container.streams.audio[0].codec_context
    if name == "mp3" and context and context.codec.canonical_name == "mp2":
        name = "mp2"
    return KINDS.get(name) or next(k for k in KINDS.values() if k.family == name)


def _track(recording: Media, container: InputContainer, stream: AudioStream) -> Track:
    context = stream.codec_context
    if context is None:
        raise InputError(f"there is no decoder for the codec of stream {stream.index}")
    if not (context.sample_rate and context.channels and context.format):
        is_cut = CUT_OFF in recording.notes
        raise damaged(ENDS_EARLY if is_cut else "it holds no audio that can be decoded")
    frames = None
    if stream.duration and stream.time_base:
        frames = round(stream.duration * stream.time_base * context.sample_rate)
    elif container.duration:
        frames = container.duration * context.sample_rate // av.time_base
    codec, bits = _codec_and_depth(recording, stream)
    track = Track(context.sample_rate, context.channels, frames, codec, bits, lambda: iter(()))
    track.speakers, track.stream = speakers_of(context.layout), stream.index
    track.blocks = partial(_blocks, recording, track)
    return track


def _codec_and_depth(recording: Recording, stream: AudioStream) -> tuple[str, int | None]:
    """PyAV does not pass on FFmpeg's bit depth, so it is read from each codec's header."""
    context = stream.codec_context
    assert context.format
    name, header = context.codec.canonical_name, context.extradata or b""
    if name in ("pcm_mulaw", "pcm_alaw"):
        return "ulaw" if name == "pcm_mulaw" else "alaw", 16
    if match := re.match(r"pcm_([suf])(\d+)", name):
        return "float" if match[1] == "f" else "pcm", int(match[2])
    if name == "flac" and len(header) >= 18:
        return name, (int.from_bytes(header[12:14]) >> 4 & 31) + 1
    if name == "alac" and len(header) >= 18:
        return name, header[17]
    if name == "wavpack":
        if context.format.name == "fltp":
            return "float", 32
        with open_container(str(recording.path), recording.kind) as again:
            for packet in islice(packets_of(again, [again.streams[stream.index]]), 1):
                return name, 8 * (bytes(packet)[24] % 4 + 1)
    if name.startswith("pcm") or (context.codec.lossless and not context.codec.lossy):
        return name, min(context.format.bits, 24)
    return name, None


def _blocks(recording: Media, track: Track) -> Iterator[np.ndarray]:
    """Decoded frames, gathered into blocks."""
    assert track.stream is not None
    with recording.demuxer.join(track.stream) as joined:
        container, packets = joined.container, joined.packets([track.stream])
        stream = container.streams[track.stream]
        assert isinstance(stream, AudioStream)
        end = _stated_end(container, stream, track) if recording.kind.is_mp4 else None
        lacks_packets = recording.kind.is_mp4 and len(stream.index_entries) < stream.frames
        held: list[np.ndarray] = []
        done = count = 0
        track.starts.clear()
        track.shifts.clear()
        for frame in _frames(recording, stream, packets):
            if (frame.sample_rate, frame.layout.nb_channels) != (track.rate, track.channels):
                raise InputError(
                    f"the audio changes from {track.rate} Hz and {track.channels} channels to "
                    f"{frame.sample_rate} Hz and {frame.layout.nb_channels} at "
                    f"{(done + count) / track.rate:.2f} s: split the file there, or convert it"
                )
            # The last frames stay behind, in case they turn out to be padding.
            if count >= block_frames(track.channels) and not (
                end and 0 <= done + count - end < _LARGEST_FRAME
            ):
                yield _joined(held, track)
                held, done, count = [], done + count, 0
            _follow_clock(recording.kind, track, frame, done + count)
            samples = frame.to_ndarray()
            held.append(samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1))
            count += frame.samples
        if end and len(track.shifts) == 1 and 0 < done + count - end < _LARGEST_FRAME:
            count = end - done
        if count > 0:
            yield _joined(held, track)[:count]
    _check_length(recording, track, done + count, lacks_packets)


def _check_length(recording: Recording, track: Track, found: int, lacks_packets: bool) -> None:
    """Compare the frames that were `found` with those that the file states."""
    if not (stated := track.frames):
        return
    if not found:
        raise InputError("the file holds no audio: it is cut off, or only refers to another file")
    if recording.kind.counted and found != stated:
        recording.notes.append(CUT_OFF if found < stated else TOO_SHORT)
    # An edit list leaves packets out of an MP4's index too, but then the stated length is shorter.
    missing = stated - found - max([Fraction(0), *track.shifts]) * track.rate
    if lacks_packets and missing > _LARGEST_FRAME and CUT_OFF not in recording.notes:
        raise damaged(f"its index ends at {found / track.rate:.2f} of {stated / track.rate:.2f} s")


def _frames(
    recording: Recording, stream: AudioStream, packets: Iterator[av.Packet]
) -> Iterator[av.AudioFrame]:
    """A bad packet is damage, except where a bare stream of frames starts late or is cut off."""
    context = stream.codec_context
    context.thread_count = 1
    if context.codec.canonical_name in _CHECKSUMMED:
        context.options = {"err_detect": "crccheck+explode"}
    seconds, failure = 0.0, None
    notes, is_framed = recording.notes, recording.kind.framed
    if recording.kind.family == "mp3":
        packets = _without_tags(packets)
    while True:
        try:
            packet = next(packets, None)
        except InputError:
            if CUT_OFF not in notes:
                raise
            packet = None
        if packet is not None and not packet.size:
            continue
        if failure and packet is not None and (seconds or is_framed):
            raise damaged(f"the audio at {seconds:.2f} s cannot be decoded ({failure})")
        try:
            frames = context.decode(packet)
        except av.FFmpegError as error:
            failure, frames = error.strerror, []
        if failure and frames and packet is not None:
            notes.append("the recording starts inside a frame, which was left out")
            failure = None
        for frame in frames:
            seconds += frame.samples / frame.sample_rate
            yield frame
        if packet is None:
            break
    if failure:
        if not seconds:
            raise damaged(f"none of its audio can be decoded ({failure})")
        if is_framed and CUT_OFF not in notes:
            raise damaged(f"the audio at {seconds:.2f} s cannot be decoded ({failure})")
        notes.append(CUT_OFF)


def _without_tags(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """Joined MP3s have tags between their frames, which FFmpeg's parser passes on as audio."""
    sync, held = b"", bytearray()
    for packet in packets:
        head = bytes(memoryview(packet)[:16])
        if held and head[:2] == sync and (start := id3.end_of_tags(held)) <= len(held):
            if start < len(held):
                yield av.Packet(bytes(held[start:]))
            held.clear()
        if held or id3.end_of_tags(head):
            held += memoryview(packet)
        else:
            sync = head[:2]
            yield packet
    if rest := held[id3.end_of_tags(held) :]:
        yield av.Packet(bytes(rest))


def _joined(held: list[np.ndarray], track: Track) -> np.ndarray:
    block = np.ascontiguousarray(np.concatenate(held))
    if block.dtype == np.uint8:
        block = (block ^ np.uint8(0x80)).view(np.int8)
    return block if block.dtype.kind == "f" else to_float(block, track.bits or 16)


def _follow_clock(kind: Kind, track: Track, frame: av.AudioFrame, position: int) -> None:
    """Note where time stamps leave the count of samples, as when a screen recorder stalls."""
    if frame.time is None or not (kind.tracks or kind.counted):
        return
    shift = Fraction(round(frame.time * track.rate) - position, track.rate)
    # Matroska rounds to milliseconds, and Vorbis muxers differ by a block on when a packet starts.
    slack = 0.05 if track.codec in ("vorbis", "wmav2") else 0.005
    if track.shifts and abs(shift - track.shifts[-1]) <= slack:
        return
    if track.shifts and not kind.tracks:
        raise damaged(f"audio is missing at {position / track.rate:.2f} s")
    track.starts.append(Fraction(position, track.rate))
    track.shifts.append(shift)


def _stated_end(container: InputContainer, stream: AudioStream, track: Track) -> int | None:
    """The length of an MP4 track without its encoder's padding, which FFmpeg may leave on."""
    gapless = re.match(r"\s*(?:\w{8} ){3}([\dA-Fa-f]{16})", container.metadata.get("iTunSMPB", ""))
    if gapless and track.codec == "aac":
        return int(gapless[1], 16)
    return track.frames if stream.duration and track.bits is None else None
