"""The kinds of file: how each is recognised by its content, and what each can hold."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from functools import partial
from typing import BinaryIO, Literal

from unhiss.errors import InputError


@dataclass(frozen=True)
class Kind:
    """A container format, and all that the readers and writers need to know of it."""

    name: str  # FFmpeg's name for the muxer, where it has one
    extensions: str
    magic: bytes = b""  # a pattern for the first bytes
    codec: str = ""  # what a conversion to it encodes; empty if it is only read
    also: str = ""  # codecs that a conversion leaves as they are; "*" for all that fit
    demuxer: str = ""  # FFmpeg's name for the demuxer, if it is certain from the magic
    probed: str = ""  # the same, if the magic is too short and FFmpeg must look for itself
    backend: Literal["wave", "sndfile", "ffmpeg"] = "ffmpeg"  # the package that reads and writes it
    order: str = "<"  # of the bytes in new PCM
    pipes: bool = False  # whether it can be written to a pipe
    video: bool = False
    tracks: bool = False  # whether it holds several tracks, each with time stamps
    counted: bool = False  # whether it states its exact length, and numbers its frames
    framed: bool = False  # whether `formats.integrity` knows for certain if it is cut off
    # How it states the encoder's delay: to the frame, by a mark that may be rounded, only by moving
    # every stream of a timed source, or not at all.
    delay: Literal["exact", "marked", "moved", "lost"] = "marked"
    # Where its tags are, if not only where FFmpeg puts them. "id3" and "outer" are both around the
    # stream, but only the first is at home there.
    tags: Literal["", "id3", "outer", "flac", "itunes"] = ""
    tag_option: str = ""  # the muxer's option without which it writes no tags
    covers: Literal["", "stream", "attachment"] = ""  # how the muxer takes cover art, if it does
    overstated: bool = False  # whether the muxer counts its padding as sound, as Wave64's does
    brand: str = ""  # if FFmpeg's plain MP4 muxer writes it, under this brand

    @property
    def is_raw(self) -> bool:
        """Whether it is samples and nothing else."""
        return not self.magic

    @property
    def is_mp4(self) -> bool:
        """Whether it is made of boxes: MP4, M4A, MOV or 3GP."""
        return self.demuxer == "mov"

    @property
    def is_ogg(self) -> bool:
        """Whether it is made of Ogg pages."""
        return self.demuxer == "ogg"

    @property
    def family(self) -> str:
        """FFmpeg's demuxer for it, which variants such as MP4 and M4A share."""
        return self.demuxer or self.probed

    @property
    def has_outer_tags(self) -> bool:
        """Whether its tags lie before and after the stream."""
        return self.tags in ("id3", "outer")

    @property
    def holds_floats(self) -> bool:
        """Whether a conversion to it keeps samples past full scale."""
        return self.backend == "wave" or self.codec == "wavpack" or self.keeps("float")

    def keeps(self, codec: str) -> bool:
        """Whether a conversion to it leaves `codec` as it is."""
        return self.also == "*" or codec in self.also.split()


_BOXES = rb"....(ftyp|moov|mdat)|\0...(wide|free|skip)"
_PHOTO = re.compile(rb"....ftyp(hei|avi[fs]|m[is]f1|crx)", re.DOTALL)
_EBML = rb"\x1a\x45\xdf\xa3"
_TS_PACKETS = rb"(....)?(G.{187}(....)?){4}"
_LAYER_3 = rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"
_wave = partial(Kind, codec="pcm", backend="wave")
_sndfile = partial(Kind, backend="sndfile")
_ogg = partial(Kind, demuxer="ogg", framed=True)
_movie = partial(Kind, video=True, tracks=True)
_mp4 = partial(_movie, demuxer="mov", framed=True)
_itunes = partial(_mp4, tags="itunes", covers="stream")
_matroska = partial(_movie, demuxer="matroska", framed=True)
_bare = partial(Kind, tags="id3", delay="lost")
_mpeg = partial(_bare, probed="mp3")
# The first whose magic matches is taken.
KINDS = {
    kind.name: kind
    for kind in [
        _wave(
            "wav", "wav wave bwf rf64", rb"(RIF[FX]|RF64|BW64)....WAVE", demuxer="wav", pipes=True
        ),
        _wave("aiff", "aiff aif aifc", rb"FORM....AIF[FC]", demuxer="aiff", order=">"),
        _sndfile("flac", "flac", rb"fLaC", "flac", demuxer="flac", counted=True, tags="flac"),
        _ogg("opus", "opus", rb"OggS.{24}OpusHead", "opus"),
        _ogg("ogg", "ogg oga", rb"OggS\0", "vorbis", "opus"),
        Kind("wv", "wv", rb"wvpk", "wavpack", "", "wv", counted=True, framed=True, tags="outer"),
        _itunes(
            "ipod", "m4a m4b m4r", rb"....ftypM4[AB]", "aac", "alac", video=False, brand="M4A "
        ),
        _mp4("3gp", "3gp 3g2 3gpp", rb"....ftyp3g", "aac"),
        _itunes("mp4", "mp4 m4v", rb"....ftyp(?!qt)", "aac", "alac mp3 ac3 eac3"),
        _mp4("mov", "mov qt", _BOXES, "aac", "pcm float alac mp3 ac3"),
        _matroska("webm", "webm weba", _EBML + rb".{,60}webm", "opus", "vorbis"),
        _matroska("matroska", "mkv mka", _EBML, "flac", "*", covers="attachment"),
        _movie("avi", "avi", rb"RIFF....AVI ", "pcm", "mp3 ac3", "avi", delay="lost"),
        _movie("flv", "flv", rb"FLV\x01", "aac", "mp3", "flv", delay="moved"),
        _movie("asf", "wma wmv asf", rb"\x30\x26\xb2\x75\x8e\x66", "wmav2", demuxer="asf"),
        _movie("mpegts", "m2ts mts", _TS_PACKETS, "aac", "ac3", probed="mpegts", delay="moved"),
        Kind("caf", "caf", rb"caff\0\x01", "pcm", "float alac", "caf"),
        Kind("w64", "w64", rb"riff\x2e\x91\xcf\x11", "pcm", "float", "w64", overstated=True),
        Kind("au", "au snd", rb"\.snd\0", "pcm", "float ulaw alaw", "au", order=">"),
        _sndfile("nist", "sph nist", rb"NIST_1A", "pcm", "ulaw alaw", "nistsphere"),
        Kind("amr", "amr", rb"#!AMR", demuxer="amr"),
        Kind("ape", "ape", rb"MAC .[\x0e-\x10]", demuxer="ape", counted=True),
        _bare(
            "adts", "aac", rb"\xff[\xf0\xf1\xf8\xf9]", "aac", probed="aac", tag_option="write_id3v2"
        ),
        _mpeg("mp3", "mp3", _LAYER_3, "mp3", delay="exact", covers="stream"),
        _mpeg("mp2", "mp2", rb"\xff[\xf4\xf5\xfc\xfd]", "mp2"),
        _bare("ac3", "ac3", rb"\x0b\x77...[\0-\x57]", "ac3", probed="ac3", tags="outer"),
        _bare("eac3", "eac3 ec3", rb"\x0b\x77...[\x58-\x87]", "eac3", probed="eac3", tags="outer"),
        _wave("raw", "raw pcm", pipes=True),
    ]
}
EXTENSIONS = {f".{end}": kind for kind in KINDS.values() for end in kind.extensions.split()}
# These containers have a second extension, which promises that there is no picture.
EXTENSIONS |= {end: replace(EXTENSIONS[end], video=False) for end in (".mka", ".weba", ".wma")}
HEAD = 800  # bytes, enough for every pattern


def identify(head: bytes) -> Kind | None:
    """The kind of the file that starts with `head`."""
    if _PHOTO.match(head):
        return None
    return next((k for k in KINDS.values() if k.magic and re.match(k.magic, head, re.DOTALL)), None)


def sniff(file: BinaryIO) -> Kind | None:
    """The kind of a seekable file."""
    start = skip_id3(file)
    return identify(file.read(HEAD)) or (KINDS["mp3"] if start else None)


def id3_length(head: bytes) -> int:
    """The length of the ID3v2 tag that `head` starts with, or 0."""
    if not re.match(rb"ID3[\2-\4]..[\0-\x7f]{4}", head, re.DOTALL):
        return 0
    footer = 10 if head[5] & 0x10 else 0
    return 10 + (head[6] << 21 | head[7] << 14 | head[8] << 7 | head[9]) + footer


def skip_id3(file: BinaryIO) -> int:
    """Seek past the ID3v2 tags at the start of `file`, and return the position."""
    position = file.seek(0)
    while length := id3_length(file.read(10)):
        position = file.seek(position + length)
    return file.seek(position)


def extension(path: str | os.PathLike[str]) -> str:
    """The extension of `path` in lower case, with its dot."""
    return os.path.splitext(path)[1].lower()


def named(end: str) -> Kind:
    """The kind to write for an extension, given with or without its dot."""
    kind = EXTENSIONS.get("." + end.lower().removeprefix("."))
    if kind is None or not kind.codec:
        ends = ", ".join(end[1:] for end, kind in EXTENSIONS.items() if kind.codec)
        raise InputError(f"cannot write the format {end!r}: choose from {ends}")
    return kind
