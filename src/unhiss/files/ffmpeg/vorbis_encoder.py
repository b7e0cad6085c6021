"""The Vorbis encoder, with the interface of `FFmpegEncoder`."""

from __future__ import annotations

import io
import struct
import tempfile
from contextlib import ExitStack
from fractions import Fraction
from typing import Any

import av
import numpy as np
import soundfile
from av.container import OutputContainer

from unhiss.errors import InputError
from unhiss.files.ffmpeg.codec_choice import EncoderSettings
from unhiss.files.ffmpeg.encoder import mark_padding
from unhiss.files.formats.ogg import Packets
from unhiss.files.recording import Track

_NO_SPOOL = "cannot encode Vorbis: the folder for temporary files is full"
# Where each of Vorbis's channels is in the order of WAV and FFmpeg.
_VORBIS_ORDER = {
    3: [0, 2, 1],
    5: [0, 2, 1, 3, 4],
    6: [0, 2, 1, 4, 5, 3],
    7: [0, 2, 1, 5, 6, 4, 3],
    8: [0, 2, 1, 6, 7, 4, 5, 3],
}
_VORBIS_HEADERS = 3
_VORBIS_WRITE = 8192  # frames; libvorbis takes stack space in proportion to one write


class VorbisEncoder:
    """PyAV's wheels lack libvorbis and libsndfile has it, so its Ogg pages are unpacked here."""

    def __init__(
        self, output: OutputContainer, settings: EncoderSettings, track: Track, stack: ExitStack
    ) -> None:
        quality = _vorbis_quality(track, settings.bit_rate)
        sample = io.BytesIO(_vorbis_sample(track, quality))
        template = stack.enter_context(av.open(sample, "r", format="ogg")).streams.audio[0]
        self.stream: Any = output.add_stream_from_template(template)
        self._decoder = template.codec_context  # Only decoding tells how long a packet is.
        self._spool = stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        self._sound = stack.enter_context(_open_vorbis(self._spool.fileno(), track, quality))
        self._packets = Packets(self._spool)
        self._track, self._seen, self._given, self._encoded = track, 0, 0, 0

    def encode(self, block: np.ndarray | None) -> list[av.Packet]:
        """The packets that `block` completes; None ends the track."""
        if block is None:
            self._sound.close()
            packets = self._drain()
            if self._encoded < self._given:
                raise InputError(_NO_SPOOL)
            return packets
        block = block[:, _VORBIS_ORDER.get(self._track.channels, slice(None))]
        self._given += len(block)
        packets = []
        for start in range(0, len(block), _VORBIS_WRITE):
            try:
                self._sound.write(np.ascontiguousarray(block[start : start + _VORBIS_WRITE], "f4"))
            except soundfile.SoundFileError as error:
                raise InputError(_NO_SPOOL) from error
            packets += self._drain()
        return packets

    def _drain(self) -> list[av.Packet]:
        """Take the pages written so far, and empty the file."""
        self._spool.seek(0)
        found = list(self._packets)
        self._spool.seek(0)
        self._spool.truncate()
        headers = max(0, _VORBIS_HEADERS - self._seen)
        self._seen += len(found)
        return [self._stamped(av.Packet(data)) for data in found[headers:]]

    def _stamped(self, packet: av.Packet) -> av.Packet:
        length = sum(frame.samples for frame in self._decoder.decode(packet))
        padding = max(0, self._encoded + length - self._given)
        packet.stream, packet.time_base = self.stream, Fraction(1, self._track.rate)
        packet.pts = packet.dts = self._encoded
        packet.duration, packet.is_keyframe = length - padding, True
        self._encoded += length - padding
        if padding:
            mark_padding(packet, 0, padding)
        return packet


def _open_vorbis(descriptor: int, track: Track, quality: float) -> soundfile.SoundFile:
    """On a real file: with a Python object, libsndfile's callbacks would swallow Ctrl-C."""
    options = {"format": "OGG", "compression_level": 1 - quality, "closefd": False}
    return soundfile.SoundFile(descriptor, "w", track.rate, track.channels, "VORBIS", **options)


def _vorbis_sample(track: Track, quality: float) -> bytes:
    """A very short file, for its headers."""
    with tempfile.TemporaryFile(buffering=0) as file:
        try:
            with _open_vorbis(file.fileno(), track, quality) as sound:
                sound.write(np.zeros((4096, track.channels), np.float32))
        except (soundfile.SoundFileError, AssertionError) as error:
            raise InputError(
                f"Vorbis cannot store {track.channels} channels at {track.rate} Hz"
            ) from error
        file.seek(0)
        return file.read()


def _vorbis_quality(track: Track, bit_rate: int) -> float:
    """libsndfile takes a quality, not a bit rate: find the one whose nominal rate is nearest."""
    nominal: dict[int, int] = {}
    low, high = 0, 20
    while low <= high:
        step = (low + high) // 2
        nominal[step] = struct.unpack_from("<i", _vorbis_sample(track, step / 20), 48)[0]
        if nominal[step] <= 0 or nominal[step] == bit_rate:  # Above 50 kHz none is stated.
            return step / 20
        low, high = (step + 1, high) if nominal[step] < bit_rate else (low, step - 1)
    return min(nominal, key=lambda step: abs(nominal[step] - bit_rate)) / 20
