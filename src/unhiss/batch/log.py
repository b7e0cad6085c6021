"""The log of `enhance --csv`: a row for each file, which outlasts an interrupted run."""

from __future__ import annotations

import csv
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TextIO

from unhiss.batch.results import Result
from unhiss.batch.table import AS_TEXT, FIGURES, figure, line, remarks
from unhiss.errors import InputError
from unhiss.files.atomic import atomic_write
from unhiss.files.walk import named_like_audio

_FORMAT, _PAIRED = FIGURES[:3], FIGURES[3:]
_DROPS = ("speech_lowered_db", "pauses_lowered_db", "lowered_db")
_SIDES = ("before", "after")
COLUMNS = [
    *("file", "output", "status", *_FORMAT, *_DROPS),
    *(f"{name}_{side}" for name in _PAIRED for side in _SIDES),
    "notes",
]
_DONE = ("cleaned", "copied", "exists")
Key = tuple[str, str]  # a file and its output


class Log:
    """Rows are appended as they come, so a killed run keeps them. See `open_log`."""

    def __init__(self, file: TextIO, statuses: dict[Key, str]) -> None:
        self._file, self._statuses = file, statuses
        self._skipped = {key[0] for key, x in statuses.items() if x in ("not audio", "copied")}

    def with_gap_to_fill(self, job: Result) -> Result:
        """`job`, handed to a worker to be measured if its output exists and has no row."""
        is_gap = job.status == "exists" and not self._has(job)
        return replace(job, status="waiting") if is_gap else job

    def add(self, result: Result) -> None:
        """Record `result`, unless nothing was done and an earlier row says as much or more."""
        if result.status == "exists" and self._has(result):
            return
        if result.status == "not audio" and _key(result.source, "")[0] in self._skipped:
            return
        self._file.write(line(_row(result)))
        self._file.flush()

    def _has(self, result: Result) -> bool:
        return self._statuses.get(_key(result.source, result.target)) in _DONE


@contextmanager
def open_log(path: str | os.PathLike[str]) -> Iterator[Log]:
    """Continue the log at `path`, or start it. Any other file there is refused, and left alone.

    At the end each file has one row, its latest.
    """
    if named_like_audio(os.fspath(path)) or (os.path.exists(path) and not os.path.isfile(path)):
        raise InputError(f"{path} cannot be the log: name a .csv file")
    if not os.path.exists(path):
        with atomic_write(path, overwrite=False) as draft:
            draft.write_text(line(COLUMNS), **AS_TEXT)
    statuses = _tidy(path)
    with open(path, "a", **AS_TEXT) as file:
        yield Log(file, statuses)
    _tidy(path)


def _row(result: Result) -> list[Any]:
    change = result.change
    sides = [getattr(change, side) for side in _SIDES] if change else [result.measurement, None]
    notes = (change.warning, *change.notes) if change else getattr(sides[0], "notes", ())
    return [
        *(result.source, result.target, result.status),
        *(figure(sides[0], name) for name in _FORMAT),
        *(figure(change, name) for name in _DROPS),
        *(figure(side, name) for name in _PAIRED for side in sides),
        remarks(result, notes),
    ]


def _key(source: str, target: str) -> Key:
    """The same for `a.wav` and `./a.wav`, and for a name as it is and as the table spells it."""
    first, second = (
        path and os.path.abspath(path.encode(errors=AS_TEXT["errors"]).decode())
        for path in (source, target)
    )
    return first, second


def _tidy(path: str | os.PathLike[str]) -> dict[Key, str]:
    """Drop the rows that later ones replace, and one that was cut off. Return the statuses."""
    latest: dict[Key, tuple[int, str]] = {}
    count, text = 0, ""
    for count, (cells, text) in enumerate(_records(path), 1):
        if count > 1 and len(cells) == len(COLUMNS):
            key = _key(cells[0], cells[1])
            if key[1]:
                latest.pop((key[0], ""), None)  # from a run that skipped the file
            latest[key] = count, cells[2]
        elif count > 1 and text.endswith("\n") and any(cells):
            raise InputError(f"{path}: row {count} has {len(cells)} cells, not {len(COLUMNS)}")
    if count != len(latest) + 1 or not text.endswith("\n"):
        kept = {number for number, _ in latest.values()}
        with atomic_write(path, overwrite=True) as draft, open(draft, "w", **AS_TEXT) as file:
            file.write(line(COLUMNS))
            records = enumerate(_records(path), 1)
            csv.writer(file).writerows(cells for number, (cells, _) in records if number in kept)
    return {key: status for key, (_, status) in latest.items()}


def _records(path: str | os.PathLike[str]) -> Iterator[tuple[list[str], str]]:
    """Each row's cells, the header's first, and the line on which it ends."""
    fix = "so it is left alone: give --csv another name"
    text = ""
    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            for number, cells in enumerate(csv.reader((text := each) for each in file)):
                if not number and cells != COLUMNS:
                    raise InputError(f"{path} lacks the comma-separated columns of a log, {fix}")
                yield cells, text
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f"{path} is not CSV in UTF-8, as a log is, {fix}") from None
