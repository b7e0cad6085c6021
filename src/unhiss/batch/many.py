"""Cleaning many files, on any executor."""

from __future__ import annotations

import filecmp
import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from typing import Any

from unhiss.batch import progress
from unhiss.batch.changes import may_have_changed
from unhiss.batch.dispatch import dispatch
from unhiss.batch.plan import Plan
from unhiss.batch.results import Result, Summary, describe
from unhiss.errors import InputError, UnhissError
from unhiss.files import kinds
from unhiss.files.atomic import OutputExistsError
from unhiss.files.recording import NotAudioError
from unhiss.files.resampling import check_output_rate
from unhiss.options import resolve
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
    output_rate: int | None = None,
    on_result: Callable[[Result], object] | None = None,
    **options: Any,
) -> Summary:
    """Clean files and folders into the folder `output`, mirroring their tree.

    Files that are not audio are skipped, and so are those whose output exists, unless `overwrite`.
    A file fails if it has changed since its output was written. A file that fails does not stop the
    rest: see the summary's `failed`. `format`, such as "flac", converts every file, and
    `output_rate` resamples it. `on_result` is called in this thread with each file's result.

    The work runs on `executor`, whose workers must see the files under the same absolute paths, or
    else on `jobs` threads, by default one for each core. `options` are those of `unhiss.Stream`.

    >>> print(unhiss.enhance_files("corpus", "cleaned", reduction_db=12))  # doctest: +SKIP
    824 cleaned, 1 skipped as not audio
    """
    resolve(**options)
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise InputError(f"jobs must be a whole number from 1 up, not {jobs!r}")
    work = _Work(os.getcwd(), format, check_output_rate(output_rate), overwrite, _anchored(options))
    plan = make_plan(sources, output, format, overwrite)
    summary = Summary()
    with ExitStack() as stack:
        if executor is None:
            jobs = jobs or cores()
            executor = stack.enter_context(ThreadPoolExecutor(jobs))
            stop = threading.Event()
            stack.callback(stop.set)  # Or Ctrl-C would wait for the files under way.
            work = replace(work, stop=stop)
        results = dispatch(_grouped(plan), work, executor, 4 * jobs if jobs else _GROUPS_AHEAD)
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
    output_rate: int | None
    overwrite: bool
    options: dict[str, Any]
    stop: threading.Event | None = None

    def __call__(self, group: list[Result]) -> list[Result]:
        return [self._one(job) for job in group]

    def _one(self, job: Result) -> Result:
        source, target = (os.path.join(self.folder, path) for path in (job.source, job.target))
        try:
            if not self.overwrite and may_have_changed(source, target):
                self._confirm(source, target)
                return replace(job, status="exists")
            done = self._clean(source, target)
        except NotAudioError:
            return replace(job, status="not audio")
        except OutputExistsError:
            return replace(job, status="exists")
        except Exception as error:
            return job.failing(
                describe(error).removeprefix(f"{source}: ").removeprefix(f"{target}: ")
            )
        finally:
            progress.report(0)
        return replace(job, status="cleaned", seconds=done.seconds, notes=done.notes)

    def _clean(self, source: str, target: str) -> Result:
        from unhiss.batch.single import clean

        before = os.stat(source)

        def advance(done: float, total: float | None) -> None:
            if self.stop and self.stop.is_set():
                raise UnhissError("interrupted")
            now = os.stat(source)  # A rerun could not tell: the output would be the newer file.
            if (now.st_size, now.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
                raise InputError("it changed while it was being cleaned: run again")
            progress.report(before.st_size * min(1, done / total) if total else 0)

        kind = kinds.named(self.format) if self.format else None
        return clean(
            source,
            [(target, kind)],
            self.overwrite,
            self.options,
            output_rate=self.output_rate,
            progress=advance,
        )

    def _confirm(self, source: str, target: str) -> None:
        """Raise unless `target` is what `source` gives now. Time stamps also move for a copy."""
        with tempfile.TemporaryDirectory() as folder:
            again = os.path.join(folder, os.path.basename(target))
            self._clean(source, again)
            if not filecmp.cmp(again, target, shallow=False):
                raise InputError(
                    "it changed after its output was written, and now gives another: "
                    "delete that output, or pass --overwrite (overwrite=True)"
                )
        with suppress(OSError):
            os.utime(target)  # The next run need not ask again.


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
