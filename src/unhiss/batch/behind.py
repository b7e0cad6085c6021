"""Writing in a thread of its own, so that encoding overlaps with reading and cleaning."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

from unhiss.files.recording import Write

_WAITING_BLOCKS = 16  # `studio` finishes its blocks ten at a time


@contextmanager
def behind(write: Write) -> Iterator[Write]:
    """`write`, in order but later. A later call, or leaving, raises what it raised."""
    waiting: deque[Future[None]] = deque()
    has_failed = False

    def guarded(index: int, block: np.ndarray) -> None:
        nonlocal has_failed
        if not has_failed:
            has_failed = True
            write(index, block)
            has_failed = False

    def later(index: int, block: np.ndarray) -> None:
        waiting.append(pool.submit(guarded, index, block))
        while len(waiting) > _WAITING_BLOCKS:
            waiting.popleft().result()

    pool = ThreadPoolExecutor(1)
    try:
        yield later
        for each in waiting:
            each.result()
    finally:
        pool.shutdown(cancel_futures=True)
