"""Clocks, levels and tables."""

from __future__ import annotations

import resource
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy import fft


def cpu_seconds(work: Callable[[], Any]) -> float:
    """CPU time of `work`, with all its threads and child processes."""

    def clock() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = clock()
    work()
    return clock() - start


def level_db(audio: Any) -> float:
    return float(10 * np.log10(np.mean(np.square(audio, dtype=np.float64)) + 1e-30))


def band(audio: Any, rate: int, low: float, high: float = np.inf) -> Any:
    """The part of `audio` from `low` up to `high` Hz."""
    size = fft.next_fast_len(len(audio), real=True)
    frequencies = fft.rfftfreq(size, 1 / rate)
    kept = (low <= frequencies) & (frequencies < high)
    return fft.irfft(fft.rfft(audio, size) * kept, size)[: len(audio)]


def print_table(title: str, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """A Markdown table, a row at a time as each is measured."""
    names = list(header)
    print(f"\n{title}\n\n| {' | '.join(names)} |\n|{'---|' * len(names)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
