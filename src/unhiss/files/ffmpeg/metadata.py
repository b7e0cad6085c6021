"""Reading and writing tags, pictures and chapters through FFmpeg."""

from __future__ import annotations

import io
import re
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import av
from av.container import InputContainer, OutputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from unhiss.errors import InputError
from unhiss.files.description import ROLES, Description, Picture
from unhiss.files.ffmpeg.containers import ANY_TEXT, open_container
from unhiss.files.kinds import Kind
from unhiss.files.recording import Recording
from unhiss.files.tags.positions import rescaled_tag

# These describe the old encoding, not the recording.
_TECHNICAL = re.compile(
    r"encoder|software|(major|compatible)_brands?|minor_version|vendor_id|.*(itun|old_)smpb.*"
    r"|duration.*|bps.*"
    r"|number_of_(frames|bytes).*|_statistics.*|waveformatextensible_channel_mask|tlen",
    re.IGNORECASE,
)


def describe(recording: Recording) -> Description:
    """What FFmpeg finds in a recording; nothing if it cannot open it."""
    chunks = recording.chunks
    with suppress(InputError, av.FFmpegError):
        if recording.path and not recording.kind.is_raw:
            found = describe_file(recording.path, recording.kind)
            return replace(found, tags=still_true(found.tags, recording.ratio))
        if chunks and chunks.magic == b"RIFF":  # A pipe: show FFmpeg the header again.
            body = b"WAVE" + chunks.pack([*chunks.before, (b"data", bytes(1024))])
            header = io.BytesIO(chunks.pack([(b"RIFF", body)]))
            with av.open(header, "r", format="wav", **ANY_TEXT) as container:
                return _describe(container, recording.kind)
    return Description()


def describe_file(path: str, kind: Kind) -> Description:
    """What FFmpeg finds in a file."""
    with open_container(path, kind) as container:
        return _describe(container, kind)


def still_true(metadata: dict[str, str], ratio: Fraction = Fraction(1)) -> dict[str, str]:
    """The tags that stay true after encoding again, at `ratio` times the rate."""
    return {
        name: rescaled_tag(name, value, ratio)
        for name, value in metadata.items()
        if not _TECHNICAL.fullmatch(name)
    }


def is_chapter_list(stream: Stream, container: InputContainer) -> bool:
    """Whether the stream is MP4's text track of chapter titles, which the muxer writes itself."""
    return (
        stream.type == "data"
        and stream.name == "bin_data"
        and (bool(container.chapters()) and stream.frames <= len(container.chapters()) + 1)
    )


def add_pictures(output: OutputContainer, kind: Kind, pictures: list[Picture]) -> list[av.Packet]:
    """Add the cover art that `kind` takes, and return the packets that must be muxed first."""
    packets = []
    for number, picture in enumerate(pictures):
        if kind.covers == "attachment":
            end = picture.mime.removeprefix("image/").replace("jpeg", "jpg")
            name = picture.metadata.get("filename", f"cover{number or ''}.{end}")
            stream: Stream = output.add_attachment(name, picture.mime, picture.data)
            stream.metadata.update(picture.metadata)
        elif kind.covers and picture.codec in ("mjpeg", "png", "bmp") and picture.width:
            width, height = picture.width, picture.height
            stream = output.add_mux_stream(picture.codec, width=width, height=height)
            stream.disposition = Disposition.attached_pic
            stream.metadata.update({**picture.metadata, "comment": ROLES[picture.role]})
            packet: av.Packet = av.Packet(picture.data)
            packet.stream, packet.pts, packet.dts = stream, 0, 0
            packets.append(packet)
    return packets


def _describe(container: InputContainer, kind: Kind) -> Description:
    audio = container.streams.audio
    tags = {**container.metadata, **(audio[0].metadata if audio and kind.is_ogg else {})}
    found = Description({name.lower(): value for name, value in still_true(tags).items()})
    found.chapters = container.chapters()
    found.layouts = [each.codec_context.layout for each in audio if each.codec_context]
    flags = Disposition.attached_pic | Disposition.timed_thumbnails
    covers = [s for s in container.streams if s.disposition & flags == Disposition.attached_pic]
    for stream in container.streams:
        if not (stream.type == "audio" or stream in covers or is_chapter_list(stream, container)):
            found.others.append(stream.type)
    # FFmpeg delivers the pictures before any other packet.
    for _, packet in zip(covers, container.demux(*covers), strict=False):
        cover = packet.stream
        if packet.size and isinstance(cover, VideoStream) and cover.codec_context:
            name = cover.codec_context.codec.canonical_name
            size = cover.codec_context.width, cover.codec_context.height
            found.pictures.append(Picture(bytes(packet), name, *size, dict(cover.metadata)))
    return found
