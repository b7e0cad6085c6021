"""What became of one file, and of a batch."""

from __future__ import annotations

import logging
from collections import Counter
from dataclasses import dataclass, field, replace

from unhiss.errors import UnhissError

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
    status: str = "cleaned"  # in a batch also "exists", "not audio" or "failed"
    seconds: float = 0.0  # of audio
    notes: tuple[str, ...] = ()  # warnings: a cut-off source, and what could not be kept
    error: str | None = None  # one line that starts with the source's name
    size: int = 0  # of the source in bytes, in a batch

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

    def __str__(self) -> str:
        words = {"exists": "already done", "not audio": "skipped as not audio", "failed": "failed"}
        rest = (f", {self.counts[key]} {text}" for key, text in words.items() if self.counts[key])
        return f"{self.counts['cleaned']} cleaned{''.join(rest)}"
