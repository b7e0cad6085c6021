"""Opening a file with FFmpeg: an input such that it can lead nowhere else, and an output."""

from __future__ import annotations

import io
import os
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

import av
from av.container import InputContainer, OutputContainer
from av.stream import Discard, Stream

from unhiss.errors import InputError
from unhiss.files.damage import damaged
from unhiss.files.kinds import KINDS, Kind
from unhiss.files.recording import NotAudioError
from unhiss.files.walk import named_like_audio

# No playlist, script or manifest is among these, and `mov` follows no reference unless told to.
_DEMUXERS = ",".join({kind.family for kind in KINDS.values()} - {""})
_CONVINCING = 4  # frames in a row
# Tags need not be valid UTF-8. From version 19, PyAV lets them through unasked.
ANY_TEXT: dict[str, Any] = {"metadata_errors": "surrogateescape"} if av.__version__ < "19" else {}


def url(path: str) -> str:
    """`path` in a form that FFmpeg cannot take for another protocol."""
    return "file:" + os.path.abspath(path)


@contextmanager
def open_container(path: str, kind: Kind | None) -> Iterator[InputContainer]:
    """Open `path`, and turn FFmpeg's complaints about its content into InputErrors."""
    demuxer = kind.demuxer if kind else ""
    try:
        container = av.open(
            url(path),
            "r",
            format=demuxer or None,
            container_options={"format_whitelist": _DEMUXERS, "protocol_whitelist": "file"},
            **ANY_TEXT,
        )
    except av.FFmpegError as error:
        if demuxer:
            raise damaged(f"its header cannot be read ({error.strerror})") from error
        reason = "this is not a recording in a format that unhiss reads"
        if os.path.getsize(path) == 0:
            reason = "the file is empty"
        raise (InputError if named_like_audio(path) else NotAudioError)(reason) from error
    with container:
        yield container


@contextmanager
def open_muxer(target: Any, kind: Kind) -> Iterator[OutputContainer]:
    """An output that holds no random numbers or dates, so that every run gives the same bytes."""
    options = {"fflags": "+bitexact"}
    if kind.brand:  # PyAV will not put a PNG cover in FFmpeg's own variant for M4A.
        options["brand"] = kind.brand
    format = "mp4" if kind.brand else kind.name
    output = av.open(target, "w", format=format, container_options=options, **ANY_TEXT)
    try:
        yield output
    except BaseException:
        with suppress(av.FFmpegError):
            output.close()
        raise
    output.close()


def decodes_as(head: bytes, kind: Kind) -> bool:
    """Whether `head` is the start of a stream of frames, whose magic is too short to be sure of."""
    with (
        suppress(av.FFmpegError, IndexError),
        av.open(io.BytesIO(head), "r", format=kind.probed) as container,
    ):
        container.streams.audio[0].codec_context.options = {"err_detect": "crccheck+explode"}
        return len(list(islice(container.decode(audio=0), _CONVINCING))) == _CONVINCING
    return False


def marked_padding(packet: av.Packet) -> tuple[int, int]:
    """How many frames a player should drop from each end of `packet`."""
    if not packet.has_sidedata("skip_samples"):
        return 0, 0
    start, end = struct.unpack_from("<II", packet.get_sidedata("skip_samples"))
    return start, end


def packets_of(container: InputContainer, streams: Sequence[Stream]) -> Iterator[av.Packet]:
    """The packets of `streams`. The others are skipped unread, where the format allows it."""
    wanted = {stream.index for stream in streams}
    for stream in container.streams:
        if stream.index not in wanted:
            stream.discard = Discard.all
    try:
        for packet in container.demux(*streams) if streams else ():
            if packet.size or packet.pts is not None:  # PyAV ends with empty ones.
                yield packet
    except av.FFmpegError as error:
        raise damaged(f"its packets cannot be read ({error.strerror})") from error
