"""The kinds of file: how each is recognised by its content, and what each can hold."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from typing import BinaryIO

from unhiss.errors import InputError


@dataclass(frozen=True)
class Kind:
    """A container format."""

    name: str  # FFmpeg's name for the muxer, where it has one
    extensions: str
    magic: bytes = b""  # a pattern for the first bytes
    codec: str = ""  # what a conversion to it encodes; empty if it is only read
    also: str = ""  # codecs that a conversion leaves as they are; "*" for all that fit
    demuxer: str = ""  # FFmpeg's name for the demuxer, if it is certain from the magic
    video: bool = False
    tracks: bool = False  # whether it holds several tracks, each with time stamps


_BOXES = rb"....(ftyp|moov|mdat)|\0...(wide|free|skip)"
_PHOTO = re.compile(rb"....ftyp(hei|avi[fs]|m[is]f1|crx)", re.DOTALL)
_EBML = rb"\x1a\x45\xdf\xa3"
KINDS = {
    kind.name: kind
    for kind in [
        Kind("wav", "wav wave bwf rf64", rb"(RIF[FX]|RF64|BW64)....WAVE", "pcm", demuxer="wav"),
        Kind("aiff", "aiff aif aifc", rb"FORM....AIF[FC]", "pcm", demuxer="aiff"),
        Kind("flac", "flac", rb"fLaC", "flac", demuxer="flac"),
        Kind("opus", "opus", rb"OggS.{24}OpusHead", "opus", demuxer="ogg"),
        Kind("ogg", "ogg oga", rb"OggS\0", "vorbis", "opus", "ogg"),
        Kind("wv", "wv", rb"wvpk", "wavpack", demuxer="wv"),
        Kind("ipod", "m4a m4b m4r", rb"....ftypM4[AB]", "aac", "alac", "mov", tracks=True),
        Kind("3gp", "3gp 3g2 3gpp", rb"....ftyp3g", "aac", "", "mov", True, True),
        Kind("mp4", "mp4 m4v", rb"....ftyp(?!qt)", "aac", "alac mp3 ac3 eac3", "mov", True, True),
        Kind("mov", "mov qt", _BOXES, "aac", "pcm float alac mp3 ac3", "mov", True, True),
        Kind("webm", "webm weba", _EBML + rb".{,60}webm", "opus", "vorbis", "matroska", True, True),
        Kind("matroska", "mkv mka", _EBML, "flac", "*", "matroska", True, True),
        Kind("avi", "avi", rb"RIFF....AVI ", "pcm", "mp3 ac3", "avi", True, True),
        Kind("flv", "flv", rb"FLV\x01", "aac", "mp3", "flv", True, True),
        Kind("asf", "wma wmv asf", rb"\x30\x26\xb2\x75\x8e\x66", "wmav2", "", "asf", True, True),
        Kind("mpegts", "m2ts mts", rb"(....)?(G.{187}(....)?){4}", "aac", "ac3", "", True, True),
        Kind("caf", "caf", rb"caff\0\x01", "pcm", "float alac", "caf"),
        Kind("w64", "w64", rb"riff\x2e\x91\xcf\x11", "pcm", "float", "w64"),
        Kind("au", "au snd", rb"\.snd\0", "pcm", "float ulaw alaw", "au"),
        Kind("nist", "sph nist", rb"NIST_1A", "pcm", "ulaw alaw", "nistsphere"),
        Kind("amr", "amr", rb"#!AMR", demuxer="amr"),
        Kind("ape", "ape", rb"MAC .[\x0e-\x10]", demuxer="ape"),
        Kind("adts", "aac", rb"\xff[\xf0\xf1\xf8\xf9]", "aac"),
        Kind("mp3", "mp3", rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]", "mp3"),
        Kind("mp2", "mp2", rb"\xff[\xf4\xf5\xfc\xfd]", "mp2"),
        Kind("ac3", "ac3", rb"\x0b\x77...[\0-\x57]", "ac3"),
        Kind("eac3", "eac3 ec3", rb"\x0b\x77...[\x58-\x87]", "eac3"),
        Kind("raw", "raw pcm", codec="pcm"),
    ]
}
EXTENSIONS = {f".{end}": kind for kind in KINDS.values() for end in kind.extensions.split()}
# These containers have a second extension, which promises that there is no picture.
EXTENSIONS |= {end: replace(EXTENSIONS[end], video=False) for end in (".mka", ".weba", ".wma")}
_MAGIC = [kind for kind in KINDS.values() if kind.magic]
HEAD = 800  # bytes, enough for every pattern


def identify(head: bytes) -> Kind | None:
    """The kind of the file that starts with `head`."""
    if _PHOTO.match(head):
        return None
    return next((kind for kind in _MAGIC if re.match(kind.magic, head, re.DOTALL)), None)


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
