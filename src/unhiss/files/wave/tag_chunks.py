"""Tags for a WAV or AIFF that is converted from another format."""

from __future__ import annotations

import io

from unhiss.files.description import Description
from unhiss.files.ffmpeg.containers import open_muxer
from unhiss.files.ffmpeg.metadata import add_pictures
from unhiss.files.formats.chunks import Chunk, Chunks
from unhiss.files.kinds import KINDS

_INFO = {
    "title": b"INAM",
    "artist": b"IART",
    "album": b"IPRD",
    "date": b"ICRD",
    "genre": b"IGNR",
    "comment": b"ICMT",
    "copyright": b"ICOP",
    "track": b"IPRT",
}


def tag_chunks(chunks: Chunks, found: Description) -> list[Chunk]:
    """An ID3 chunk, which holds everything, and for WAV the INFO list that more programs read."""
    if not (found.tags or found.pictures or found.chapters):
        return []
    # An MP3 with no audio is an ID3 tag and nothing else.
    tag = io.BytesIO()
    with open_muxer(tag, KINDS["mp3"]) as output:
        output.container_options["write_xing"] = "0"
        output.add_mux_stream("mp3", rate=48000)
        output.metadata.update(found.tags)
        output.set_chapters(found.chapters)
        packets = add_pictures(output, KINDS["mp3"], found.pictures)
        output.start_encoding()
        output.mux(packets)
    if chunks.magic == b"FORM":
        return [(b"ID3 ", tag.getvalue())]
    texts = [
        (code, found.tags[name].encode(errors="surrogateescape") + b"\0")
        for name, code in _INFO.items()
        if name in found.tags
    ]
    info = [(b"LIST", b"INFO" + chunks.pack(texts))] if texts else []
    return [*info, (b"id3 ", tag.getvalue())]
