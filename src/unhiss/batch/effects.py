"""Watching what cleaning does to a track, at no more cost than was asked for."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from unhiss.batch.results import Result
from unhiss.files.kinds import Kind
from unhiss.files.recording import Recording
from unhiss.options import resolve

if TYPE_CHECKING:
    from unhiss.settings import Settings
    from unhiss.stream import Stream

Detail = Literal["none", "loss", "levels", "all"]
FIRST_TRACK = "only the first audio track is measured"
_STORE_INTEGERS = ("wav", "aiff", "flac", "nist", "raw")


class Watcher:
    """Is given each block before and after cleaning. This one looks at neither."""

    def before(self, block: np.ndarray) -> None:
        """Take a block of the input, just before the stream does."""

    def after(self, block: np.ndarray) -> None:
        """Take a block of the output."""

    def onto(self, result: Result) -> Result:
        """`result` with what was seen."""
        return result


def watcher(
    detail: Detail, recording: Recording, kind: Kind | None, stream: Stream, options: dict[str, Any]
) -> Watcher:
    """For the first track, which the new `stream` is to clean into a file of `kind`."""
    if detail in ("none", "loss"):
        return Watcher() if detail == "none" else _Loss()
    return _Figures(
        recording, kind or recording.kind, stream, resolve(**options), detail == "levels"
    )


class _Loss(Watcher):
    """Only how much was lost overall, which needs no network."""

    def __init__(self) -> None:
        self._before = self._after = 0.0

    def before(self, block: np.ndarray) -> None:
        self._before += _energy(block)

    def after(self, block: np.ndarray) -> None:
        self._after += _energy(block)

    def onto(self, result: Result) -> Result:
        if self._before > 0 and self._after > 0:
            return replace(result, lowered_db=float(10 * np.log10(self._before / self._after)))
        return result


class _Figures(Watcher):
    def __init__(
        self, recording: Recording, kind: Kind, stream: Stream, settings: Settings, is_brief: bool
    ) -> None:
        from unhiss.measuring import Meter
        from unhiss.measuring.listener import hears_alike

        track, shared = recording.tracks[0], stream if hears_alike(settings) else None
        self._meter = Meter(
            track.rate, track.channels, has_output=True, stream=shared, levels_only=is_brief
        )
        self._notes = (FIRST_TRACK,) * (len(recording.tracks) > 1)
        # Cleaned pauses may lie under the last bit, so rounding changes their level.
        bits = track.bits or 16
        self._steps = 2.0 ** (bits - 1) if kind.name in _STORE_INTEGERS and bits <= 16 else 0

    def before(self, block: np.ndarray) -> None:
        self._meter.add(block)

    def after(self, block: np.ndarray) -> None:
        if self._steps:
            block = np.rint(block * self._steps).clip(-self._steps, self._steps - 1) / self._steps
        self._meter.add_output(block)

    def onto(self, result: Result) -> Result:
        change = self._meter.change()
        change = replace(change, notes=change.notes + self._notes)
        return replace(result, change=change, lowered_db=change.lowered_db)


def _energy(block: Any) -> float:
    """Without a DC offset. `einsum` starts no threads, as a dot product may."""
    flat = block.ravel()
    squares, total = float(np.einsum("i,i", flat, flat)), float(np.einsum("i->", flat))
    return squares - total**2 / max(len(flat), 1)
