"""The executors behind `--jobs` and `--scheduler`."""

from __future__ import annotations

import ctypes
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from unhiss.batch import progress
from unhiss.batch.results import logger
from unhiss.errors import MissingExtraError, UnhissError
from unhiss.files.atomic import discard_unfinished

_MOST_ON_WINDOWS = 61  # workers: ProcessPoolExecutor refuses more
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class LocalPool(Executor):
    """Processes that start on first use, are replaced if one dies, and stop when told to.

    `warm_up` runs once before they start. They inherit what it loads where processes can be forked,
    and elsewhere find what it compiled in the cache.
    """

    def __init__(self, jobs: int, warm_up: Callable[[], object]) -> None:
        self._jobs = min(jobs, _MOST_ON_WINDOWS) if sys.platform == "win32" else jobs
        self._warm_up = warm_up
        self._pool: ProcessPoolExecutor | None = None
        self.meter = multiprocessing.RawArray("d", 4096)  # See `progress.report`.
        self._others = set(multiprocessing.active_children())

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        if self._pool is None:
            self._warm_up()
            self._pool = self._start()
        try:
            return self._submit(self._pool, partial(fn, *args, **kwargs))
        except BrokenExecutor:
            self._pool.shutdown()
            self.meter[:] = [0.0] * len(self.meter)
            self._pool = self._start()
            return self._submit(self._pool, partial(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        if self._pool:
            self._pool.shutdown(wait, cancel_futures=cancel_futures)

    def terminate(self) -> None:
        """End the workers now, and wait for that. On Windows they cannot tidy up first."""
        for worker in self._workers():
            worker.terminate()
        self.shutdown()

    def __exit__(self, kind: Any, *_: Any) -> None:
        if kind is not None:
            self.terminate()
        self.shutdown()

    def _submit(self, pool: Executor, call: Callable[[], Any]) -> Future[Any]:
        with _shielded() if len(self._workers()) < self._jobs else nullcontext():
            return cancellable(pool.submit(call))

    def _workers(self) -> set[Any]:
        return set(multiprocessing.active_children()) - self._others

    def _start(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        return ProcessPoolExecutor(self._jobs, context, _prepare_worker, (self.meter,))


@contextmanager
def _shielded() -> Iterator[None]:
    """A process that starts in here is deaf to Ctrl-C, even before `_prepare_worker` has run."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
    else:
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, *_ENDINGS])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare_worker(meter: Any) -> None:
    """Leave Ctrl-C to the parent, and leave no file behind when stopped or orphaned."""

    def stop(*_: object) -> None:
        discard_unfinished()
        os._exit(1)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            stop()

    progress.meter = meter
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in _ENDINGS:
        if number == signal.SIGTERM or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
            signal.signal(number, stop)
    threading.Thread(target=watch, daemon=True).start()
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDINGS)


def cancellable(future: Future[Any]) -> Future[Any]:
    """`future`, which now ignores an outcome that arrives after it was cancelled.

    Dask's executor, and a process pool that breaks under Python 3.11, set one without looking, and
    print the InvalidStateError from a thread of their own.
    """

    def ignore_outcome(done: Any) -> None:
        if done.cancelled():
            done.set_result = done.set_exception = lambda outcome: None

    future.add_done_callback(ignore_outcome)
    return future


def watch_scheduler(executor: Executor) -> Callable[[], bool]:
    """A function that says whether `executor` is Dask's, and has lost its scheduler since now.

    Its futures do not say so: those that are submitted or fetched meanwhile never finish.
    """
    client = getattr(executor, "_client", None)
    connection = getattr(client, "scheduler_comm", None)
    if client is None or connection is None:
        return lambda: False
    return lambda: client.scheduler_comm is not connection or connection.closed()


@contextmanager
def dask_pool(address: str) -> Iterator[Executor]:
    """An executor on the Dask cluster whose scheduler is at `address`."""
    try:
        from distributed import Client
    except ImportError as error:
        raise MissingExtraError("--scheduler", "dask") from error
    for name in ("distributed", "distributed.client", "tornado.application", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # They log tracebacks for a lost link.
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UnhissError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        if not client.nthreads():
            logger.warning("the scheduler at %s has no workers yet: waiting for one", address)
        yield client.get_executor(pure=False)
