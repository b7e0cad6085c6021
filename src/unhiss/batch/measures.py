"""Measuring files: one, or many on any executor."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import replace

from unhiss.batch.effects import FIRST_TRACK
from unhiss.batch.plan import Path, as_paths, distinct, size_of
from unhiss.batch.progress import Progress
from unhiss.batch.results import Result
from unhiss.batch.running import Work, check_jobs, run
from unhiss.files.reading import Place, name_of, naming, open_recording
from unhiss.files.recording import Recording
from unhiss.files.walk import looks_like_audio, walk
from unhiss.measuring import Measurement, Meter


def measure_file(source: Place, *, progress: Progress | None = None) -> Measurement:
    """`unhiss.measure` for a file, in constant memory.

    Parameters
    ----------
    source : path or binary stream
        Of several audio tracks, the first is measured.
    progress : callable, optional
        Is called with the seconds done and the total, or None if that is not known.

    Returns
    -------
    Measurement
        Warnings about the file, such as that it is cut off, are among its `notes`.

    Examples
    --------
    >>> from unhiss.sample import SAMPLE
    >>> 5 < measure_file(SAMPLE).snr_db < 15
    True
    """
    with naming(source), open_recording(source) as recording:
        meter, done = Meter(recording.rate, recording.channels), 0
        for block in recording.blocks():
            meter.add(block)
            done += len(block)
            if progress:
                progress(
                    done / recording.rate, recording.frames and recording.frames / recording.rate
                )
    figures = meter.measurement()
    return replace(figures, notes=(*figures.notes, *_warnings(recording)))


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


def compare_files(source: str, target: str, progress: Progress) -> Result:
    """What cleaning did to `source`, read from the output that it left at `target`."""
    result = Result(name_of(source), name_of(target), "exists")
    with naming(source), open_recording(source) as before, open_recording(target) as after:
        if (before.rate, before.channels) == (after.rate, after.channels):
            meter, lead = Meter(before.rate, before.channels, has_output=True), 0
            outputs = after.blocks()
            for block in before.blocks():
                meter.add(block)
                lead += len(block)
                while lead > 0 and (output := next(outputs, None)) is not None:
                    meter.add_output(output)
                    lead -= len(output)
                progress(0, None)
            if not lead and next(outputs, None) is None:
                return replace(result, change=meter.change())
    figures = measure_file(source, progress=progress)
    note = "the output has another rate, length or number of channels, so it is not compared"
    return replace(result, measurement=replace(figures, notes=(note, *figures.notes)))


def _warnings(recording: Recording) -> list[str]:
    """Those of reading. What a writer could not keep is of no concern here."""
    notes = [note for note in dict.fromkeys(recording.notes) if not note.startswith("not kept")]
    return notes + [FIRST_TRACK] * (len(recording.tracks) > 1)


class _Measuring(Work):
    def do(self, job: Result, source: str, target: str) -> Result:
        figures = measure_file(source, progress=self.watcher(source))
        return replace(job, status="measured", seconds=figures.seconds, measurement=figures)
