"""Writing compressed files and videos with FFmpeg: new audio, and the rest as it was."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.stream import Stream

from unhiss.errors import InputError
from unhiss.files.ffmpeg.codec_choice import EncoderSettings, choose
from unhiss.files.ffmpeg.containers import open_muxer, url
from unhiss.files.ffmpeg.copying import Copier
from unhiss.files.ffmpeg.encoder import FFmpegEncoder
from unhiss.files.ffmpeg.metadata import add_pictures, still_true
from unhiss.files.ffmpeg.reader import Media
from unhiss.files.ffmpeg.vorbis_encoder import VorbisEncoder
from unhiss.files.formats.integrity import W64_DATA
from unhiss.files.kinds import Kind
from unhiss.files.recording import Recording, Write
from unhiss.files.tags import comments, id3, mp4, ogg


@contextmanager
def write_media(path: str, kind: Kind, source: Recording, notes: list[str]) -> Iterator[Write]:
    """Encode the audio tracks that `kind` can hold, and copy the other streams between them."""
    try:
        with ExitStack() as stack:
            muxer = _Muxer(path, kind, source, notes, stack)
            yield muxer.write
            muxer.finish()
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror) from error
        raise InputError(f"cannot write this recording as {kind.name}: {error.strerror}") from error
    muxer.add_tags()
    if kind.overstated:  # The padding would be read as more frames.
        with open(path, "r+b") as file:
            file.seek(file.read(1024).index(W64_DATA) + 16)
            file.write((24 + muxer.audio_bytes).to_bytes(8, "little"))


class _Muxer:
    def __init__(
        self, path: str, kind: Kind, source: Recording, notes: list[str], stack: ExitStack
    ) -> None:
        self._tracks = source.tracks if kind.tracks else source.tracks[:1]
        all_settings = [choose(source, track, kind, notes) for track in self._tracks]
        self._output = output = stack.enter_context(open_muxer(url(path), kind))
        joined = original = None
        if isinstance(source, Media):
            joined = stack.enter_context(source.demuxer.join(None))
            original = joined.container
        self._is_timed = kind.tracks and source.kind.tracks
        self._copier = Copier(joined if self._is_timed else None, output, kind)
        self._encoders: list[FFmpegEncoder | VorbisEncoder] = []
        for track, settings in zip(self._tracks, all_settings, strict=True):
            self._copier.add_streams(before=track.stream or 0)
            stream = original.streams[track.stream or 0] if original else None
            encoder: FFmpegEncoder | VorbisEncoder
            if settings.encoder == "vorbis":
                encoder = VorbisEncoder(output, settings, track, stack)
            elif stream and _keeps_delay(kind, settings, stream):
                encoder = FFmpegEncoder(output, settings, track.rate, replacing=stream)
            else:
                encoder = FFmpegEncoder(output, settings, track.rate)
                is_lost = kind.delay == "lost" or (kind.delay == "moved" and not self._is_timed)
                if is_lost and settings.delay:
                    late = 1000 * settings.delay / settings.rate
                    notes.append(f"not kept: the alignment; the audio starts {late:.0f} ms late")
            if stream and self._is_timed:
                encoder.stream.metadata.update(still_true(stream.metadata))
                encoder.stream.disposition = stream.disposition
            self._encoders.append(encoder)
        self._copier.add_streams()
        self.audio_bytes = 0
        self._is_alone = len(output.streams) == 1
        self._last: dict[int, int] = {}  # each track's latest time stamp
        if kind.is_mp4:  # The default of milliseconds would round the length.
            output.container_options["movie_timescale"] = str(all_settings[0].rate)
        elif kind.is_ogg:  # FFmpeg misjudges the length of Vorbis that fills one page.
            quarter = 250_000 * (source.frames or source.rate) // source.rate
            output.container_options["page_duration"] = str(min(max(quarter, 1), 1_000_000))
        tagged = original if self._is_timed else None
        covers, self.add_tags = _prepare_tags(output, path, kind, source, tagged, all_settings[0])
        output.start_encoding()
        output.mux(covers)

    def write(self, index: int, block: np.ndarray | None) -> None:
        for packet in self._encoders[index].encode(block):
            if packet.pts is not None and self._is_timed:
                self._restamp(index, packet)  # FLAC's last too, which has a checksum and no data.
            if packet.pts is not None and packet.size:
                self._last[index] = packet.pts
                self.audio_bytes += packet.size
                self._copier.copy(until=float(packet.pts * packet.time_base))
            self._output.mux(packet)

    def finish(self) -> None:
        for index in range(len(self._encoders)):
            self.write(index, None)
        if not self._last:
            raise InputError("the recording holds no audio")
        self._copier.copy()

    def _restamp(self, index: int, packet: av.Packet) -> None:
        """Move a packet to where its audio was on the source's clock."""
        track, pts = self._tracks[index], packet.pts or 0
        if track.shifts:
            shift = track.shifts[max(0, bisect_right(track.starts, pts * packet.time_base) - 1)]
            pts += round((shift - (track.shifts[0] if self._is_alone else 0)) / packet.time_base)
        packet.pts = packet.dts = max(pts, self._last[index] + 1) if index in self._last else pts


def _keeps_delay(kind: Kind, settings: EncoderSettings, stream: Stream) -> bool:
    """Whether to leave the encoder's delay in the audio, as the source does, and not mark it."""
    marks_exactly = kind.delay == "exact" or (kind.is_mp4 and not stream.start_time)
    has_delay = settings.has_unmarked_delay and settings.encoder not in ("libopus", "wmav2")
    return has_delay and not marks_exactly


def _prepare_tags(
    output: OutputContainer,
    path: str,
    kind: Kind,
    source: Recording,
    original: InputContainer | None,
    settings: EncoderSettings,
) -> tuple[list[av.Packet], Callable[[], object]]:
    """Give the muxer the tags. Return the covers to mux, and what to do to the finished file."""
    if kind.has_outer_tags and kind is source.kind and source.path:
        return [], partial(id3.carry_over, source.path, path)
    if kind.is_ogg and settings.encoder != "flac":
        entries = comments.of_recording(source)
        output.metadata.update(ogg.placeholder(entries))
        return [], partial(ogg.fill_in, path, entries, settings.original_rate)

    found = source.description
    output.metadata.update(still_true(original.metadata, source.ratio) if original else found.tags)
    if kind.is_mp4:  # The muxer would make a track of it, for which it lacks the rate.
        output.metadata.pop("timecode", None)
    output.set_chapters(found.chapters)
    if kind.tag_option and found.tags:
        output.container_options[kind.tag_option] = "1"
    if kind.is_mp4 and source.kind.is_mp4 and source.path:
        same_delay = 0 < settings.source_delay == settings.delay + settings.lead
        kept = mp4.KeptBoxes(source.path, same_delay=same_delay)
        if kept.is_streamable:
            output.container_options["movflags"] = "+faststart"
        if kind is source.kind or kind.tags == source.kind.tags == "itunes":
            output.metadata.update(kept.placeholder())
            if kept.timescale:
                output.container_options["movie_timescale"] = str(kept.timescale)
            return [], partial(kept.fill_in, path)
    return add_pictures(output, kind, found.pictures), lambda: None
