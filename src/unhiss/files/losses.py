"""Naming what an output lacks, by reading it back and comparing it with the source."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from unhiss.errors import InputError
from unhiss.files.description import Description
from unhiss.files.ffmpeg.metadata import describe_file
from unhiss.files.ffmpeg.reader import speakers_of, surround_at_back
from unhiss.files.formats import flac
from unhiss.files.formats.chunks import FORMAT
from unhiss.files.kinds import Kind
from unhiss.files.recording import Recording
from unhiss.files.tags import id3

# Chunks that hold only the format, padding, or what FFmpeg reads as tags and chapters.
_UNDERSTOOD = (
    *(*FORMAT, b"JUNK", b"junk", b"PAD ", b"FLLR", b"elm1", b"LIST"),
    *(b"id3 ", b"ID3 ", b"cue ", b"NAME", b"AUTH", b"ANNO", b"(c) ", b"CHAN"),
)


def name_losses(source: Recording, path: str, kind: Kind) -> list[str]:
    """One note for all that `source` has and the new file at `path` lacks."""
    if source.kind.is_raw:
        return []
    try:
        after = Description() if kind.is_raw else describe_file(path, kind)
    except InputError:
        if kind.codec != "pcm":  # FFmpeg cannot read every PCM depth, but must read the rest.
            raise InputError(f"this audio cannot be stored as {kind.name}") from None
        after = Description()
    lost = list(_differences(source, after))
    if kind is not source.kind:
        lost += _unread(source, kind)
    return [f"not kept: {'; '.join(lost)}"] if lost else []


def _differences(source: Recording, after: Description) -> Iterator[str]:
    before = source.description
    for track, layout in zip(source.tracks, after.layouts, strict=False):
        masks = {surround_at_back(mask) for mask in (track.speakers, speakers_of(layout))}
        if track.speakers and track.channels > 2 and len(masks) > 1:
            yield f"the channel layout, now {layout.name}"
    for name, count in (Counter(before.others) - Counter(after.others)).items():
        yield _some(count, f"{name} stream")
    pictures = {picture.data for picture in after.pictures}
    if count := sum(picture.data not in pictures for picture in before.pictures):
        yield _some(count, "picture")
    if len(after.chapters) < len(before.chapters):
        yield _some(len(before.chapters) - len(after.chapters), "chapter or cue")
    # Formats name a tag differently, so it counts as kept if its name or its value is there.
    values = set(after.tags.values())
    names = [
        name
        for name, value in before.tags.items()
        if value and name not in after.tags and value not in values
    ]
    yield from _listed("tag", names)


def _unread(source: Recording, kind: Kind) -> Iterator[str]:
    """What only the source's own format can hold, and FFmpeg does not see."""
    if source.chunks:
        names = dict(source.chunks.not_in(_UNDERSTOOD))
        yield from _listed("chunk", [name.decode("latin-1").strip() for name in names])
    elif source.path and source.kind.tags == "flac":
        blocks = Counter(number for number, _ in flac.blocks_of(source.path))
        if blocks[flac.APPLICATION]:
            yield _some(blocks[flac.APPLICATION], "application block")
        unknown = blocks[flac.PICTURE] - len(source.description.pictures)
        if unknown > 0 and not kind.is_ogg:
            yield _some(unknown, "picture")
    elif source.path and source.kind.tags == "id3":
        yield from _listed("ID3 frame", id3.binary_frames(source.path))


def _listed(thing: str, names: list[str]) -> list[str]:
    return [f"the {thing}{'s' * (len(names) > 1)} {', '.join(names)}"] if names else []


def _some(count: int, thing: str) -> str:
    return f"{count} {thing if count == 1 else thing.replace(' or', 's or') + 's'}"
