"""Tags, pictures and chapters in FFmpeg's terms, which carry them from one format to another."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

# Picture types 0 to 20 of ID3 and FLAC, as FFmpeg names them.
ROLES = (
    *("Other", "32x32 pixels 'file icon'", "Other file icon", "Cover (front)", "Cover (back)"),
    *("Leaflet page", "Media (e.g. label side of CD)", "Lead artist/lead performer/soloist"),
    *("Artist/performer", "Conductor", "Band/Orchestra", "Composer", "Lyricist/text writer"),
    *("Recording Location", "During recording", "During performance"),
    *("Movie/video screen capture", "A bright coloured fish", "Illustration"),
    *("Band/artist logotype", "Publisher/Studio logotype"),
)
_FRONT_COVER = 3


class Picture(NamedTuple):
    data: bytes
    codec: str
    width: int
    height: int
    metadata: dict[str, str]

    @property
    def mime(self) -> str:
        return f"image/{self.codec.replace('mjpeg', 'jpeg')}"

    @property
    def role(self) -> int:
        name = self.metadata.get("comment", "")
        return ROLES.index(name) if name in ROLES else _FRONT_COVER


@dataclass
class Description:
    tags: dict[str, str] = field(default_factory=dict)
    pictures: list[Picture] = field(default_factory=list)
    chapters: list[Any] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # the types of the streams that are not audio
    layouts: list[Any] = field(default_factory=list)  # PyAV's, of each audio track
