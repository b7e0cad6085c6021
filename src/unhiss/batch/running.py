"""What cleaning and measuring many files have in common: the workers, and the groups they get."""

from __future__ import annotations

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace

from unhiss.batch import progress
from unhiss.batch.dispatch import dispatch
from unhiss.batch.progress import Progress
from unhiss.batch.results import Result, describe
from unhiss.cores import cores
from unhiss.errors import InputError, UnhissError
from unhiss.files.recording import NotAudioError

# A short file takes less time than sending it to a worker, so short files travel in groups.
_GROUP_FILES, _GROUP_BYTES = 16, 1 << 20
_GROUPS_AHEAD = 2048  # for an executor whose size is not known


class Work(ABC):
    """What a worker does with a group of files. It raises for none of them."""

    def __init__(self) -> None:
        self.folder = os.getcwd()  # that the paths are relative to
        self.stop: threading.Event | None = None

    def __call__(self, group: list[Result]) -> list[Result]:
        return [self._one(job) for job in group]

    @abstractmethod
    def do(self, job: Result, source: str, target: str) -> Result:
        """What became of `job`, whose paths are `source` and `target` in full."""

    def watcher(self, source: str) -> Progress:
        """A `progress` that feeds the bar, and raises if the run ends or `source` changes."""
        before = os.stat(source)

        def advance(done: float, total: float | None) -> None:
            if self.stop and self.stop.is_set():
                raise UnhissError("interrupted")
            now = os.stat(source)  # A rerun could not tell: the output would be the newer file.
            if (now.st_size, now.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
                raise InputError("it changed while it was being read: run again")
            progress.report(before.st_size * min(1, done / total) if total else 0)

        return advance

    def _one(self, job: Result) -> Result:
        source, target = (os.path.join(self.folder, path) for path in (job.source, job.target))
        try:
            return self.do(job, source, target)
        except NotAudioError:
            return replace(job, status="not audio")
        except Exception as error:
            return job.failing(
                describe(error).removeprefix(f"{source}: ").removeprefix(f"{target}: ")
            )
        finally:
            progress.report(0)


def run(
    plan: Iterable[Result], work: Work, executor: Executor | None, jobs: int | None
) -> Generator[Result, None, None]:
    """Each file's result as it comes, from `executor` or else from `jobs` threads."""
    with ExitStack() as stack:
        if executor is None:
            jobs = jobs or cores()
            executor = stack.enter_context(ThreadPoolExecutor(jobs))
            work.stop = threading.Event()
            stack.callback(work.stop.set)  # Or Ctrl-C would wait for the files under way.
        results = dispatch(_grouped(plan), work, executor, 4 * jobs if jobs else _GROUPS_AHEAD)
        yield from stack.enter_context(closing(results))


def _grouped(plan: Iterable[Result]) -> Iterator[list[Result]]:
    """Groups of files to work on, and singly the files that need no work."""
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
