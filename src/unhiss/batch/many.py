"""Cleaning many files, on any executor."""

from __future__ import annotations

import filecmp
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from typing import Any

from unhiss.batch.changes import may_have_changed
from unhiss.batch.effects import Detail
from unhiss.batch.plan import Path, Plan, as_paths
from unhiss.batch.results import Result, Summary
from unhiss.batch.running import Work, run
from unhiss.cores import check_jobs
from unhiss.errors import InputError
from unhiss.files import kinds
from unhiss.files.atomic import OutputExistsError, atomic_write
from unhiss.files.recording import NotAudioError
from unhiss.files.resampling import check_output_rate
from unhiss.files.walk import looks_like_audio
from unhiss.options import for_whole, resolve
from unhiss.settings import PRIORS


def enhance_files(
    sources: Path | Iterable[Path],
    output: Path,
    *,
    executor: Executor | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    format: str | None = None,
    output_rate: int | None = None,
    keep_paths: bool = False,
    copy_others: bool = False,
    csv: Path | None = None,
    on_result: Callable[[Result], object] | None = None,
    **options: Any,
) -> Summary:
    """Clean files and folders into one folder, mirroring their tree.

    Parameters
    ----------
    sources : path, or several
        Files and folders. Files that are not audio are skipped.
    output : path
        The folder to write to. No input is ever replaced.
    executor : concurrent.futures.Executor, optional
        Its workers must see the files under the same absolute paths. The default is threads.
    jobs : int, optional
        The number of threads, by default one for each core, or of the executor's workers.
    overwrite : bool
        Without it, a file whose output exists is skipped, or fails if it has changed since.
    format : str, optional
        Converts every file, for example to "flac".
    output_rate : int, optional
        Resamples every file to this many Hz.
    keep_paths : bool
        Puts "a/b.wav" at `output`/a/b.wav, as `--from-list` does, and not under its name alone.
    copy_others : bool
        Copies the files that are not audio, such as transcripts.
    csv : path, optional
        A log with a row for each file, as `docs/measure.md` describes. Each result then has its
        figures in `change`.
    on_result : callable, optional
        Is called in this thread with each file's `Result`.
    **options
        Those of `unhiss.enhance`.

    Returns
    -------
    Summary
        The `counts` by status, the `seconds` cleaned, and the results that `failed`. A file that
        fails does not stop the rest.

    Examples
    --------
    >>> from unhiss.sample import SAMPLE
    >>> print(enhance_files([SAMPLE], "cleaned", reduction_db=12))
    1 cleaned
    >>> print(enhance_files([SAMPLE], "cleaned", reduction_db=12))
    0 cleaned, 1 already done
    """
    resolve(**for_whole(options))
    check_jobs(jobs)
    if format:
        kinds.named(format)
    paths = as_paths(sources)
    work = _Cleaning(
        format,
        check_output_rate(output_rate),
        overwrite,
        copy_others,
        "loss" if csv is None else "all",
        _anchored(options),
        jobs if len(paths) == 1 and os.path.isfile(paths[0]) else 1,
    )
    plan: Iterable[Result] = Plan(
        paths,
        os.fspath(output),
        "." + format.lower().removeprefix(".") if format else "",
        overwrite,
        keep_paths=keep_paths,
        copy_others=copy_others,
        log=csv,
    )
    summary, log = Summary(), None
    with ExitStack() as stack:
        if csv is not None:
            from unhiss.batch.log import open_log

            log = stack.enter_context(open_log(csv))
            plan = map(log.with_gap_to_fill, plan)
        for result in stack.enter_context(closing(run(plan, work, executor, jobs))):
            summary.add(result)
            result.log()
            if log:
                log.add(result)
            if on_result:
                on_result(result)
    return summary


@dataclass
class _Cleaning(Work):
    format: str | None
    output_rate: int | None
    overwrite: bool
    copy_others: bool
    detail: Detail
    options: dict[str, Any]
    jobs: int | None  # for each file

    def __post_init__(self) -> None:
        super().__init__()

    def do(self, job: Result, source: str, target: str) -> Result:
        if not self.overwrite and os.path.isfile(target):
            if may_have_changed(source, target):
                self._confirm(source, target)
            done = self._as_found(source, target)
        else:
            try:
                done = self._make(source, target)
            except OutputExistsError:
                return replace(job, status="exists")
        return replace(done, source=job.source, target=job.target, size=job.size)

    def _make(self, source: str, target: str) -> Result:
        if self.copy_others and not looks_like_audio(source):
            return self._copy(source, target)
        try:
            return self._clean(source, target)
        except NotAudioError:  # such as a video with no sound
            if not self.copy_others:
                raise
            if kinds.extension(source) != kinds.extension(target):
                raise InputError("it has no audio to convert: copy it without --format") from None
            return self._copy(source, target)

    def _clean(self, source: str, target: str) -> Result:
        from unhiss.batch.single import clean

        return clean(
            source,
            [(target, kinds.named(self.format) if self.format else None)],
            self.overwrite,
            self.options,
            output_rate=self.output_rate,
            progress=self.watcher(source),
            detail=self.detail,
            jobs=self.jobs,
        )

    def _copy(self, source: str, target: str) -> Result:
        check, mode = self.watcher(source), os.stat(source).st_mode & 0o777
        with atomic_write(target, overwrite=self.overwrite, mode=mode) as draft:
            shutil.copyfile(source, draft)
            check(0, None)
        return Result(source, target, "copied")

    def _as_found(self, source: str, target: str) -> Result:
        """An output that exists, with its figures if there is a log."""
        if self.detail == "all" and looks_like_audio(source):
            from unhiss.batch.measure_single import compare_files

            with suppress(NotAudioError):
                return compare_files(source, target, self.watcher(source))
        return Result(source, target, "exists")

    def _confirm(self, source: str, target: str) -> None:
        """Raise unless `target` is what `source` gives now. Time stamps also move for a copy."""
        with tempfile.TemporaryDirectory() as folder:
            again = os.path.join(folder, os.path.basename(target))
            self._make(source, again)
            if not filecmp.cmp(again, target, shallow=False):
                raise InputError(
                    "it changed after its output was written, and now gives another: "
                    "delete that output, or pass --overwrite (overwrite=True)"
                )
        with suppress(OSError):
            os.utime(target)  # The next run need not ask again.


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
