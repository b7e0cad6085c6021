"""The encoder that turns blocks into packets, time-stamped by a count of frames from zero."""

from __future__ import annotations

import struct
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.packet import PacketSideData, packet_sidedata_type_from_literal

from unhiss.files.ffmpeg.codec_choice import EncoderSettings
from unhiss.files.ffmpeg.containers import marked_padding
from unhiss.files.formats.pcm import to_integer

_SIZES = {"u8": 1, "s16": 2, "s32": 4}


def mark_padding(packet: av.Packet, start: int, end: int) -> None:
    """Tell the muxer how many frames a player should drop from each end of `packet`."""
    make: Any = PacketSideData  # Its stub lacks the constructor.
    mark = make(packet_sidedata_type_from_literal("skip_samples"), 10)
    mark.update(struct.pack("<IIH", start, end, 0))
    packet.set_sidedata(mark)


class FFmpegEncoder:
    """Any codec but Vorbis.

    `rate` is that of the blocks. `replacing` is a source stream that starts with its encoder's
    delay and does not say so. The new stream then does the same: this encoder's delay takes the
    place of as many frames.
    """

    def __init__(
        self, output: OutputContainer, settings: EncoderSettings, rate: int, replacing: Any = None
    ) -> None:
        self._context: Any
        # A copied stream states no delay. It does state a block size, by which AVI would time it.
        if replacing is None or output.format.name == "avi":
            self.stream: Any = output.add_stream(settings.encoder, settings.rate)
            self._context = self.stream.codec_context
            settings.apply(self._context)
        else:
            self._context = av.CodecContext.create(settings.encoder, "w")
            settings.apply(self._context)
            self.stream = output.add_stream_from_template(replacing)
            self.stream.codec_context.extradata = self._context.extradata
            self.stream.codec_context.bit_rate = settings.bit_rate
        self._settings, self._rate, self._frames = settings, rate, 0
        self._skip = 0 if replacing is None else settings.delay
        # FFmpeg's WMA encoder and decoder together lose the first frame.
        self._lead = self._context.frame_size if settings.encoder == "wmav2" else settings.lead

    def encode(self, block: np.ndarray | None) -> list[av.Packet]:
        """The packets that `block` completes; None ends the track."""
        packets: list[Any] = self._finish() if block is None else self._encode(block)
        for packet in packets:
            packet.stream = self.stream
            # FFmpeg 9 spreads the delay over packets, and its MP3 muxer then states only the first.
            start, end = marked_padding(packet)
            if start:
                is_first = packet.pts == -self._settings.delay
                mark_padding(packet, self._settings.delay if is_first else 0, end)
        if self._skip:  # Encoders end with packets of padding alone, which the source lacks.
            return [packet for packet in packets if packet.duration and packet.pts < self._frames]
        return packets

    def _finish(self) -> list[av.Packet]:
        if self._settings.encoder != "libmp3lame" or not self._frames:
            return list(self._context.encode(None))
        # At a constant bit rate the LAME in PyAV 19.2 looks 48 packets ahead, and a flush of them
        # all overflows FFmpeg's buffer. So silence pushes them out, and is itself left behind.
        frames, size = self._frames, self._context.frame_size
        end = -(-frames * self._settings.rate // self._rate)
        stop = max(end, size - self._settings.delay + 1)  # FFmpeg cannot open a lone packet.
        silence = np.zeros((size, self._context.channels), np.float32)
        packets: list[Any] = []
        while not packets or packets[-1].pts + size < stop:
            packets += self._encode(silence)
        self._frames = frames
        packets = [packet for packet in packets if packet.pts < stop]
        if padding := packets[-1].pts + size - end:
            packets[-1].duration = max(0, size - padding)
            mark_padding(packets[-1], marked_padding(packets[-1])[0], padding)
        return packets

    def _encode(self, block: np.ndarray) -> list[av.Packet]:
        settings = self._settings
        self._frames += len(block)
        block = block[max(0, self._skip - (self._frames - len(block))) :]
        if self._lead:
            block, self._lead = np.pad(block, ((self._lead, 0), (0, 0))), 0
        if not len(block):
            return []
        if settings.bits is None:
            samples = np.ascontiguousarray(block, "f8" if settings.format == "dbl" else "f4")
        else:
            samples = to_integer(block, settings.bits, _SIZES[settings.format])
        if settings.format == "u8":
            samples = samples.view(np.uint8) ^ np.uint8(0x80)
        packets: list[av.Packet] = []
        # A PCM encoder makes one packet of each frame, and long ones interleave badly.
        step = len(block) if self._context.frame_size else 2048
        for start in range(0, len(block), step):
            piece = samples[start : start + step].reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(piece, settings.format, settings.layout)
            frame.sample_rate, frame.time_base = self._rate, Fraction(1, self._rate)
            frame.pts = self._frames - len(block) + start
            packets += self._context.encode(frame)
        return packets
