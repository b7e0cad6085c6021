"""The stream for one track of an open recording."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from unhiss.batch.progress import Progress
from unhiss.errors import InputError
from unhiss.files.reading import Place, open_recording
from unhiss.files.recording import RawFormat, Track
from unhiss.options import for_whole
from unhiss.samples import check_samples

if TYPE_CHECKING:
    from unhiss.foresight import Blocks
    from unhiss.stream import Stream


def is_file(source: Place) -> bool:
    """Whether `source` can be read twice, as a pipe or a stream cannot."""
    return isinstance(source, str | os.PathLike) and os.path.isfile(source)


def options_for(source: Place, options: dict[str, Any]) -> dict[str, Any]:
    return for_whole(options) if is_file(source) else options


def stream_for_track(
    source: Place,
    raw: RawFormat | None,
    index: int,
    track: Track,
    blocks: Blocks,
    options: dict[str, Any],
    progress: Progress | None,
    jobs: int | None = None,
) -> tuple[Stream, Generator[np.ndarray, None, None]]:
    """`unhiss.foresight.stream_for`, for `blocks` of the track at `index` in `source`."""
    from unhiss.foresight import stream_for

    def again() -> Iterator[np.ndarray]:
        with open_recording(source, raw) as recording:
            for block in checked_blocks(recording.tracks[index]):
                if progress:  # It may raise, to stop the run.
                    progress(0.0, (track.frames or 0) / track.rate or None)
                yield block

    twice = again if is_file(source) else None
    stream, ready = stream_for(track.rate, track.channels, blocks, options, twice, jobs)
    return stream, (block for block in ready)


def checked_blocks(track: Track) -> Iterator[np.ndarray]:
    frames = 0
    for block in track.blocks():
        try:
            if track.codec != "pcm":
                check_samples(block)
        except InputError as error:
            raise InputError(f"in the block at {frames / track.rate:.1f} s, {error}") from error
        frames += len(block)
        yield block
