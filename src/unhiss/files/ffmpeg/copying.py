"""Copying picture, subtitle, data and attachment streams packet for packet."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av
from av.container import OutputContainer
from av.stream import Disposition

from unhiss.errors import InputError
from unhiss.files.ffmpeg.containers import open_muxer
from unhiss.files.ffmpeg.demuxer import SharedContainer
from unhiss.files.ffmpeg.metadata import is_chapter_list, still_true
from unhiss.files.kinds import Kind


class Copier:
    """Carries the streams that are not audio from `source`, if there is one, to `output`."""

    def __init__(self, source: SharedContainer | None, output: OutputContainer, kind: Kind) -> None:
        self._source, self._output, self._kind = source, output, kind
        self._waiting = list(filter(self._wants, source.container.streams)) if source else []
        self._copies: dict[int, Any] = {}
        self._packets: Iterator[av.Packet] | None = None
        self._time = -math.inf

    def add_streams(self, before: float = math.inf) -> None:
        """Add the streams whose index is below `before`, so that the order stays."""
        while self._waiting and self._waiting[0].index < before:
            stream = self._waiting.pop(0)
            keep_tag = next((keep for keep in (True, False) if self._fits(stream, keep)), None)
            if keep_tag is not None:
                self._copies[stream.index] = _add_copy(self._output, self._kind, stream, keep_tag)
            # Other losses, a still image's too, are named when the file is read back.
            elif stream.type == "video" and getattr(stream, "name", "") not in ("png", "bmp"):
                raise InputError(
                    f"{self._kind.name} cannot hold this recording's picture as it is: "
                    "choose a container that can, or an audio format"
                )

    def copy(self, until: float = math.inf) -> None:
        """Copy packets until one is at `until` seconds or later."""
        if not (self._source and self._copies) or self._time >= until:
            return
        if self._packets is None:
            self._packets = self._source.packets(self._copies.keys())
        for packet in self._packets:
            stamp = packet.dts if packet.dts is not None else packet.pts
            if stamp is not None:
                self._time = float(stamp * packet.time_base)
            packet.stream = self._copies[packet.stream_index]
            self._output.mux(packet)
            if self._time >= until:
                return

    def _wants(self, stream: Any) -> bool:
        assert self._source
        return not (
            stream.type == "audio"
            or Disposition.attached_pic in stream.disposition
            or is_chapter_list(stream, self._source.container)
            # Of MP4's data tracks, the muxer can describe only GoPro's.
            or (stream.type == "data" and self._kind.is_mp4 and stream.name != "bin_data")
            or (stream.type == "video" and not self._kind.video)
        )

    def _fits(self, stream: Any, keep_tag: bool) -> bool:
        """Muxers refuse some streams only when they write the header, so write one."""
        try:
            with open_muxer(io.BytesIO(), self._kind) as trial:
                trial.add_stream("libopus" if self._kind.codec == "opus" else "aac", 48000)
                _add_copy(trial, self._kind, stream, keep_tag)
                trial.start_encoding()
        except (av.FFmpegError, ValueError):
            return False
        return True


def _add_copy(output: OutputContainer, kind: Kind, stream: Any, keep_tag: bool) -> Any:
    copy = output.add_stream_from_template(stream, opaque=True)
    copy.metadata.update(still_true(stream.metadata))
    copy.disposition = stream.disposition
    if kind.is_mp4:
        copy.metadata.pop("timecode", None)  # See `tags.mp4`.
    if stream.type == "video":
        # Apple's players take HEVC only under the tag "hvc1", and the tag names a ProRes profile.
        with suppress(UnicodeError):
            if keep_tag and stream.codec_context.codec_tag.isprintable():
                copy.codec_context.codec_tag = stream.codec_context.codec_tag
        if stream.sample_aspect_ratio:
            copy.codec_context.sample_aspect_ratio = stream.sample_aspect_ratio
    return copy
