"""Handing groups of files to an executor, whatever becomes of its workers."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from itertools import chain
from queue import Empty, SimpleQueue

from unhiss.batch.pools import LocalPool, cancellable, watch_scheduler
from unhiss.batch.results import Result, describe
from unhiss.files.atomic import discard_abandoned

Group = list[Result]
UNTRIED = "not done, because "  # It starts the error of a file that a broken executor left.
_POLL = 0.1  # seconds. On Windows, Ctrl-C does not end a wait.


def dispatch(
    groups: Iterable[Group], work: Callable[[Group], Group], executor: Executor, limit: int
) -> Generator[Result, None, None]:
    """A result for every file as it comes, with at most `limit` groups submitted at a time."""
    flight = _Flight(work, executor)
    suspects: Group = []  # files that were with a worker when it died
    try:
        for group in groups:
            if group[0].status == "waiting":
                yield from flight.submit(group)
                yield from flight.collect(limit - 1, suspects)
            else:
                yield from group
        yield from flight.collect(0, suspects)
        for job in suspects:  # One at a time, so that the file that kills its worker is found.
            yield from flight.submit([job])
            yield from flight.collect(0, None)
    finally:
        flight.abandon()
        _discard_drafts(suspects)


def _discard_drafts(jobs: Iterable[Result]) -> None:
    for job in jobs:
        if job.target:
            discard_abandoned(job.target)


class _Flight:
    """The groups that an executor has been given, and has not yet answered for."""

    def __init__(self, work: Callable[[Group], Group], executor: Executor) -> None:
        self._work, self._executor = work, executor
        self._running: dict[Future[Group], Group] = {}
        self._finished: SimpleQueue[Future[Group]] = SimpleQueue()
        self._is_lost = watch_scheduler(executor)
        self._has_started = False
        self._broken = ""  # why the executor takes no more

    def submit(self, group: Group) -> Group:
        """Start on `group`. If that cannot be done, return its files as failures."""
        if not self._is_broken():
            try:
                future = self._executor.submit(self._work, group)
            except Exception as error:
                if not self._has_started:
                    raise
                died = isinstance(error, BrokenExecutor)
                self._broken = "a worker died and broke the executor" if died else describe(error)
            else:
                self._has_started = True
                self._running[future] = group
                future.add_done_callback(self._finished.put)
                return []
        return [job.failing(UNTRIED + self._broken) for job in group]

    def collect(self, down_to: int, suspects: Group | None) -> Iterator[Result]:
        """Results, until `down_to` groups are left. Those that got none are suspects, or fail."""
        while self._running and (len(self._running) > down_to or not self._finished.empty()):
            try:
                future = self._finished.get(timeout=_POLL)
            except Empty:
                while self._running and self._is_lost():
                    yield from self.submit(self._running.popitem()[1])
                continue
            if (group := self._running.pop(future, None)) is None:
                continue
            error = CancelledError() if future.cancelled() else future.exception()
            if error is None:
                yield from future.result()
            elif suspects is not None:
                suspects += group
            else:
                reason = "its worker died" if isinstance(error, BrokenExecutor) else describe(error)
                yield from (job.failing(reason) for job in group)

    def abandon(self) -> None:
        """Give up on what is left, as after Ctrl-C."""
        if self._running and isinstance(self._executor, LocalPool):
            self._executor.terminate()
            _discard_drafts(chain(*self._running.values()))
        elif not self._is_lost():
            for future in self._running:
                cancellable(future).cancel()

    def _is_broken(self) -> bool:
        if self._is_lost():
            self._broken = "the connection to the Dask scheduler was lost"
        return bool(self._broken)
