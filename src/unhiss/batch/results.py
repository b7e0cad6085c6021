"""What became of one file, and of a batch."""

from __future__ import annotations

import logging
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from unhiss.errors import UnhissError

if TYPE_CHECKING:
    from unhiss.measuring import Change, Measurement

logger = logging.getLogger("unhiss")


def describe(error: BaseException) -> str:
    """`error` in one line. One that unhiss did not foresee is named by its type."""
    if isinstance(error, UnhissError | OSError):
        return str(error)
    return " ".join([f"{type(error).__name__}:", *str(error).split()]).removesuffix(":")


@dataclass(frozen=True)
class Result:
    """What became of one file."""

    source: str
    target: str
    status: str = "cleaned"  # in a batch also "measured", "copied", "exists", "not audio", "failed"
    seconds: float = 0.0  # of audio
    notes: tuple[str, ...] = ()  # warnings: a cut-off source, and what could not be kept
    error: str | None = None  # one line that starts with the source's name
    size: int = 0  # of the source in bytes, in a batch
    measurement: Measurement | None = None  # of the source, if it alone was measured
    change: Change | None = None  # if the source and the output were
    lowered_db: float | None = None  # over the whole recording; known in any batch

    @property
    def reason(self) -> str:
        """The `error` without the source's name, or nothing."""
        return (self.error or "").removeprefix(f"{self.source}: ")

    def failing(self, reason: str) -> Result:
        """This file, as one that failed."""
        return replace(self, status="failed", error=f"{self.source}: {reason}")

    def log(self) -> None:
        """Send the warnings to the logger "unhiss"."""
        for note in self.notes:
            logger.warning("%s: %s", self.source, note)


@dataclass
class Summary:
    """What became of a batch. It lists only the failures, so a large corpus does not fill it."""

    counts: Counter[str] = field(default_factory=Counter)  # files by status
    seconds: float = 0.0  # of audio cleaned
    failed: list[Result] = field(default_factory=list)

    def add(self, result: Result) -> None:
        """Count one more file."""
        self.counts[result.status] += 1
        self.seconds += result.seconds
        if result.status == "failed":
            self.failed.append(result)

    def text(self, done: str) -> str:
        """The counts in words, led by that of the status `done`."""
        words = {"exists": "already done", "not audio": "skipped as not audio"}
        others = ("copied", "exists", "not audio", "failed")
        rest = (f", {self.counts[key]} {words.get(key, key)}" for key in others if self.counts[key])
        return f"{self.counts[done]} {done}{''.join(rest)}"

    def __str__(self) -> str:
        return self.text("cleaned")
