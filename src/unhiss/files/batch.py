"""Cleaning many files, on any executor."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from queue import SimpleQueue
from typing import Any

from unhiss.engine.options import resolve
from unhiss.errors import InputError, UnhissError
from unhiss.files import kinds, progress
from unhiss.files.atomic import OutputExistsError
from unhiss.files.plan import Plan
from unhiss.files.recording import NotAudioError
from unhiss.files.results import Result, Summary
from unhiss.settings import PRIORS

Path = str | os.PathLike[str]
# A short file takes less time than sending it to a worker, so short files travel in groups.
_GROUP_FILES, _GROUP_BYTES = 16, 1 << 20
_GROUPS_AHEAD = 2048  # for an executor whose size is not known


def enhance_files(
    sources: Path | Iterable[Path],
    output: Path,
    *,
    executor: Executor | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    format: str | None = None,
    on_result: Callable[[Result], object] | None = None,
    **options: Any,
) -> Summary:
    """Clean files and folders into the folder `output`, mirroring their tree.

    Files that are not audio are skipped, and so are those whose output exists, unless `overwrite`.
    A file that fails does not stop the rest: see the summary's `failed`. `format`, such as "flac",
    converts every file. `on_result` is called in this thread with each file's result.

    The work runs on `executor`, whose workers must see the files under the same absolute paths, or
    else on `jobs` threads, by default one for each core. `options` are those of `unhiss.Stream`.

    >>> print(unhiss.enhance_files("corpus", "cleaned", reduction_db=12))  # doctest: +SKIP
    824 cleaned, 1 skipped as not audio
    """
    resolve(**options)
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise InputError(f"jobs must be a whole number from 1 up, not {jobs!r}")
    work = _Work(os.getcwd(), format, overwrite, _anchored(options))
    plan = make_plan(sources, output, format, overwrite)
    summary = Summary()
    with ExitStack() as stack:
        if executor is None:
            jobs = jobs or cores()
            executor = stack.enter_context(ThreadPoolExecutor(jobs))
            stop = threading.Event()
            stack.callback(stop.set)  # Or Ctrl-C would wait for the files under way.
            work = replace(work, stop=stop)
        results = _run(plan, work, executor, 4 * jobs if jobs else _GROUPS_AHEAD)
        for result in stack.enter_context(closing(results)):
            summary.add(result)
            result.log()
            if on_result:
                on_result(result)
    return summary


def make_plan(
    sources: Path | Iterable[Path], output: Path, format: str | None, overwrite: bool
) -> Plan:
    """The plan for the arguments of `enhance_files`."""
    several = [sources] if isinstance(sources, str | os.PathLike) else sources
    if format:
        kinds.named(format)
    extension = "." + format.lower().removeprefix(".") if format else ""
    return Plan([os.fspath(each) for each in several], os.fspath(output), extension, overwrite)


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class _Work:
    """What a worker does with a group of files. It raises for none of them."""

    folder: str  # that the paths are relative to
    format: str | None
    overwrite: bool
    options: dict[str, Any]
    stop: threading.Event | None = None

    def __call__(self, group: list[Result]) -> list[Result]:
        return [self._one(job) for job in group]

    def _one(self, job: Result) -> Result:
        from unhiss.files.single import clean

        source, target = (os.path.join(self.folder, path) for path in (job.source, job.target))
        kind = kinds.named(self.format) if self.format else None

        def advance(done: float, total: float | None) -> None:
            if self.stop and self.stop.is_set():
                raise UnhissError("interrupted")
            progress.report(job.size * min(1, done / total) if total else 0)

        try:
            done = clean(source, [(target, kind)], self.overwrite, self.options, progress=advance)
        except NotAudioError:
            return replace(job, status="not audio")
        except OutputExistsError:
            return replace(job, status="exists")
        except Exception as error:
            is_expected = isinstance(error, UnhissError | OSError)
            reason = str(error) if is_expected else f"{type(error).__name__}: {error}"
            reason = reason.removeprefix(f"{source}: ").removeprefix(f"{target}: ")
            return replace(job, status="failed", error=f"{job.source}: {reason}")
        finally:
            progress.report(0)
        return replace(job, status="cleaned", seconds=done.seconds, notes=done.notes)


def _run(plan: Plan, work: _Work, executor: Executor, limit: int) -> Generator[Result, None, None]:
    """Results as they come, with at most `limit` groups submitted at a time."""
    running: dict[Future[list[Result]], list[Result]] = {}
    finished: SimpleQueue[Future[list[Result]]] = SimpleQueue()
    suspects: list[Result] = []  # files that were with a worker when it died

    def collect(down_to: int) -> Iterator[Result]:
        while len(running) > down_to or not finished.empty():
            future = finished.get()
            group = running.pop(future)
            if future.cancelled() or future.exception():
                suspects.extend(group)
            else:
                yield from future.result()

    try:
        for group in _grouped(plan):
            if group[0].status != "waiting":
                yield from group
                continue
            future = executor.submit(work, group)
            running[future] = group
            future.add_done_callback(finished.put)
            yield from collect(limit - 1)
        yield from collect(0)
    finally:
        for future in running:
            future.cancel()
    for job in suspects:  # One at a time, so that the file that kills its worker is found.
        future = executor.submit(work, [job])
        try:
            results = future.result()
        except Exception as error:
            died = isinstance(error, BrokenExecutor)
            reason = "its worker died" if died else f"{type(error).__name__}: {error}"
            results = [replace(job, status="failed", error=f"{job.source}: {reason}")]
        yield from results


def _grouped(plan: Plan) -> Iterator[list[Result]]:
    """Groups of files to clean, and singly the files that need no work."""
    group: list[Result] = []
    size = groups = 0
    for job in plan:
        if job.status != "waiting":
            yield [job]
            continue
        group.append(job)
        size += job.size
        # The first groups are small, so that a few files still spread over the workers.
        if len(group) >= min(_GROUP_FILES, 1 + groups // 2) or size >= _GROUP_BYTES:
            yield group
            group, size, groups = [], 0, groups + 1
    if group:
        yield group


def _anchored(options: dict[str, Any]) -> dict[str, Any]:
    """`options` with absolute paths, since a worker may have another working folder."""
    anchored = dict(options)
    for name in ("noise", "prior"):
        value = options.get(name)
        if isinstance(value, os.PathLike) or (
            isinstance(value, str) and (name == "noise" or value not in PRIORS)
        ):
            os.stat(value)  # If it is missing, fail once and not for every file.
            anchored[name] = os.path.abspath(value)
    return anchored
