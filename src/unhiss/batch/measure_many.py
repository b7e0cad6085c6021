"""Measuring many files, on any executor."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import replace

from unhiss.batch.measure_single import measure_file
from unhiss.batch.plan import Path, as_paths, distinct, size_of
from unhiss.batch.results import Result
from unhiss.batch.running import Work, run
from unhiss.cores import check_jobs
from unhiss.files.walk import looks_like_audio, walk


def measure_files(
    sources: Path | Iterable[Path], *, executor: Executor | None = None, jobs: int | None = None
) -> Generator[Result, None, None]:
    """Measure files and folders, on every core or on a cluster.

    Parameters
    ----------
    sources : path, or several
        Files and folders.
    executor, jobs : optional
        As for `unhiss.enhance_files`.

    Yields
    ------
    Result
        One for each file, in order. Its `status` is "measured", with the figures in `measurement`,
        or "not audio", or "failed", with an `error`.

    Examples
    --------
    >>> from unhiss.sample import SAMPLE
    >>> [(result.status, result.measurement.channels) for result in measure_files([SAMPLE])]
    [('measured', 1)]
    """
    check_jobs(jobs)
    order: deque[str] = deque()
    early: dict[str, Result] = {}

    def noted() -> Iterator[Result]:
        for job in find_jobs(sources):
            order.append(job.source)
            yield job

    with closing(run(noted(), _Measuring(), executor, jobs)) as results:
        for result in results:
            early[result.source] = result
            while order and order[0] in early:
                yield early.pop(order.popleft())


def find_jobs(sources: Path | Iterable[Path], *, sniff: bool = True) -> Iterator[Result]:
    """Each file under `sources`, once. Without `sniff` none is opened, and all are "waiting"."""
    named, unlisted, seen = distinct(as_paths(sources)), list[OSError](), set()
    for source in named:
        is_folder = os.path.isdir(source)
        for path in walk(source, on_error=unlisted.append) if is_folder else [source]:
            if len(named) > 1:  # One may lie inside another.
                if os.path.abspath(path) in seen:
                    continue
                seen.add(os.path.abspath(path))
            is_other = sniff and is_folder and not looks_like_audio(path)
            yield Result(path, "", "not audio" if is_other else "waiting", size=size_of(path))
    for name, reason in {error.filename: error.strerror for error in unlisted}.items():
        yield Result(name, "").failing(str(reason))


class _Measuring(Work):
    def do(self, job: Result, source: str, target: str) -> Result:
        figures = measure_file(source, progress=self.watcher(source))
        return replace(job, status="measured", seconds=figures.seconds, measurement=figures)
