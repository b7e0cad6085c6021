"""Progress bars with the time left, for one file and for a batch."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from unhiss.batch.results import Result, logger

Progress = Callable[[float, float | None], object]  # takes the seconds done, and the total
_FORMAT = "{percentage:3.0f}%|{bar}| {desc}{remaining} left"
_TICK = 0.25  # seconds
# In a worker of a local pool: shared memory for the bytes done of the file that it is on.
meter: Any = None


def report(done: float) -> None:
    """Tell the parent process how many bytes of the current file are done, if it can listen."""
    if meter is not None:
        meter[os.getpid() % len(meter)] = done


@contextmanager
def file_bar(quiet: bool) -> Iterator[Callable[[float, float | None], None] | None]:
    """Yield a `progress` for `enhance_file`, or None if there is no terminal to show it on."""
    with _bar(quiet, delay=0.5) as bar:

        def progress(done: float, total: float | None) -> None:
            bar.total = total and max(total, done)
            bar.update(done - bar.n)

        yield None if bar is None else progress


@contextmanager
def batch_bar(
    quiet: bool, sizes: Iterable[int], under_way: Iterable[float]
) -> Iterator[Callable[[Result], None] | None]:
    """Yield an `on_result` for `enhance_files`. Time left goes by bytes still to clean.

    `sizes` are those of all the files, and are added up while the work goes on. The sum of
    `under_way` is the bytes done of the files that are not finished.
    """
    found = seen = total = cleaned = skipped = 0
    stop = threading.Event()

    def on_result(result: Result) -> None:
        nonlocal seen, cleaned, skipped
        seen += 1
        if result.status in ("cleaned", "measured") or result.change:
            cleaned += result.size
        else:
            skipped += result.size

    def count() -> None:
        nonlocal found, total
        for size in sizes:
            found, total = found + 1, total + size
            if stop.is_set():
                return

    def draw() -> None:
        while not stop.wait(_TICK):
            done = max(bar.n, cleaned + sum(under_way))
            bar.total = max(total - skipped, done, 1)
            bar.set_description_str(f"{seen}/{max(found, seen)} files, ", refresh=False)
            bar.update(done - bar.n)

    with _bar(quiet, delay=_TICK) as bar:
        threads = [] if bar is None else [threading.Thread(target=job) for job in (count, draw)]
        for thread in threads:
            thread.start()
        try:
            yield on_result if threads else None
        finally:
            stop.set()
            for thread in threads:
                thread.join()


@contextmanager
def _bar(quiet: bool, delay: float) -> Iterator[Any]:
    """A bar with warnings printed above it, or None."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    tqdm.set_lock(threading.RLock())  # Its default lock is shared with forked workers.
    with (
        tqdm(bar_format=_FORMAT, leave=False, delay=delay, miniters=0, smoothing=0.02) as bar,
        logging_redirect_tqdm([logger]),
    ):
        yield bar
