"""Figures as rows of CSV."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from unhiss.batch.results import Result
from unhiss.measuring.figures import Measurement

FIGURES = tuple(field.name for field in fields(Measurement) if field.name != "notes")
MEASURE_COLUMNS = ("file", *FIGURES, "notes")
# A name's undecodable bytes are spelt out, so that the table is always valid UTF-8.
AS_TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
_DECIMALS = {"seconds": 3, "speech_share": 3, "clipped_share": 6}
_FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(name: str) -> str:
    """`./` keeps a spreadsheet from running a name as a formula, and it is still the same path."""
    return f"./{name}" if name.lstrip().startswith(_FORMULA_STARTS) else name


def figure(figures: object, name: str) -> float | None:
    """One of the `figures`, rounded for a table. It is None if they are."""
    value = getattr(figures, name, None)
    return None if value is None else round(value, _DECIMALS.get(name, 2)) + 0


def remarks(result: Result, notes: Iterable[str | None]) -> str:
    """The cell `notes`: why the file failed, `notes`, and the warnings about it."""
    return "; ".join(filter(None, (result.reason, *notes, *result.notes)))


def measure_row(result: Result) -> list[Any]:
    """The cells under `MEASURE_COLUMNS`."""
    figures = result.measurement
    notes = remarks(result, figures.notes if figures else ())
    return [result.source, *(figure(figures, name) for name in FIGURES), notes]


def line(cells: Iterable[Any]) -> str:
    """One row, with its line end. None is an empty cell, and text stays text."""
    text = io.StringIO()
    csv.writer(text).writerow(as_text(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue()
