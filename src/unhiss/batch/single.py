"""Cleaning one recording, block by block."""

from __future__ import annotations

import heapq
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from unhiss.batch.behind import behind
from unhiss.batch.effects import Detail, Watcher, watcher
from unhiss.batch.progress import Progress
from unhiss.batch.results import Result, describe
from unhiss.batch.tracks import checked_blocks, is_file, options_for, stream_for_track
from unhiss.batch.warming import warm_up
from unhiss.cores import check_jobs, cores
from unhiss.errors import InputError
from unhiss.files import kinds
from unhiss.files.atomic import OutputExistsError
from unhiss.files.identity import is_among
from unhiss.files.reading import Place, name_of, naming, open_recording
from unhiss.files.recording import RawFormat, Recording
from unhiss.files.resampling import check_output_rate
from unhiss.files.writing import open_output
from unhiss.options import resolve

if TYPE_CHECKING:
    from unhiss.foresight import Blocks
    from unhiss.stream import Stream

Piece = tuple[float, int, np.ndarray, np.ndarray | None]  # time, track, cleaned, removed
_SHORT_SECONDS = 10


def enhance_file(
    source: Place,
    target: Place,
    *,
    overwrite: bool = False,
    residual: Place | None = None,
    format: str | None = None,
    output_rate: int | None = None,
    raw: RawFormat | None = None,
    progress: Progress | None = None,
    measure: bool | Literal["levels"] = False,
    csv: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    **options: Any,
) -> Result:
    """Clean one recording into a file of the same codec, depth, length and metadata.

    Parameters
    ----------
    source, target : path or binary stream
        Another extension converts. The target appears only when it is complete.
    overwrite : bool
        Whether to replace a target that exists. An input is never replaced.
    residual : path or binary stream, optional
        Receives what was removed.
    format : str, optional
        Converts whatever the extension, for example to "flac".
    output_rate : int, optional
        Resamples the cleaned audio, and the residual, to this many Hz.
    raw : unhiss.files.RawFormat, optional
        Describes a source that has no header.
    progress : callable, optional
        Is called with the seconds done and the total, or None if that is not known.
    measure : bool or "levels"
        Whether to put the figures before and after in the result's `change`. "levels" is quicker:
        it leaves out the peak, clipping, bandwidth and hum.
    csv : path, optional
        A log to add this file's row to, as `docs/measure.md` describes. It implies `measure`.
    jobs : int, optional
        The cores to use for a long recording, by default all. The bytes are the same on any number.
    **options
        Those of `unhiss.enhance`. For a pipe or a stream the default preset is `learned`.

    Returns
    -------
    Result
        With the `seconds` of audio, and `notes` on what could not be kept.

    Raises
    ------
    InputError
        If the source, the target or an option cannot be used. The message names the cause.

    Examples
    --------
    >>> from unhiss.sample import SAMPLE
    >>> result = enhance_file(SAMPLE, "clean.wav", reduction_db=12, measure=True)
    >>> result.status, round(result.change.pauses_lowered_db)
    ('cleaned', 12)
    """
    resolve(**options_for(source, options))
    check_jobs(jobs)
    output_rate = check_output_rate(output_rate)
    kind = kinds.named(format) if format else _kind_by_name(target, source)
    outputs = [(target, kind)]
    if residual is not None:
        outputs.append((residual, _kind_by_name(residual, source)))
    detail: Detail = "levels" if measure == "levels" else "all" if measure else "none"
    with ExitStack() as stack:
        log = None
        if csv is not None:
            from unhiss.batch.log import open_log

            if is_among(csv, (source, target, residual)):
                raise InputError(f"{csv} cannot be both a recording and the log")
            log, detail = stack.enter_context(open_log(csv)), "all"
        try:
            result = clean(
                source,
                outputs,
                overwrite,
                options,
                output_rate=output_rate,
                raw=raw,
                progress=progress,
                detail=detail,
                jobs=jobs,
            )
        except (InputError, OSError) as error:
            if log and not isinstance(error, OutputExistsError):
                job = Result(name_of(source), name_of(target))
                log.add(job.failing(describe(error).removeprefix(f"{job.source}: ")))
            raise
        if log:
            log.add(result)
    result.log()
    return result


def clean(
    source: Place,
    outputs: list[tuple[Place, kinds.Kind | None]],
    overwrite: bool,
    options: dict[str, Any],
    *,
    output_rate: int | None = None,
    raw: RawFormat | None = None,
    progress: Progress | None = None,
    detail: Detail = "none",
    jobs: int | None = None,
) -> Result:
    """Write the cleaned audio to the first output, and what was removed to the second, if any.

    An output of kind None is of the same kind as the source. `detail` is how much to measure.
    """
    check_distinct(source, options, [place for place, _ in outputs])
    seconds, options = 0.0, options_for(source, options)

    with ExitStack() as stack:
        with naming(source):
            recording = stack.enter_context(open_recording(source, raw))
        total = _duration(recording)
        is_long = is_file(source) and (total or 0) > _SHORT_SECONDS
        if is_long and recording.kind.is_mp4:  # A run that compiles must not hold its index then.
            warm_up(options, measures=detail in ("levels", "all"))
        # A private recording stays private.
        mode = os.stat(name_of(source)).st_mode & 0o666 if is_file(source) else 0o666
        writers = [
            stack.enter_context(
                open_output(
                    place,
                    _settled(kind, place, recording),
                    recording,
                    notes,
                    overwrite,
                    mode,
                    output_rate,
                )
            )
            for (place, kind), notes in zip(outputs, [recording.notes, []], strict=False)
        ]
        used = recording.tracks[: max(count for _, count in writers)]
        if is_long and (jobs or cores()) > 1:
            writers = [(stack.enter_context(behind(write)), count) for write, count in writers]
        with naming(source):
            streams = [
                stream_for_track(
                    source, raw, n, track, checked_blocks(track), options, progress, jobs
                )
                for n, track in enumerate(used)
            ]
            for _, blocks in streams:  # After a failure, their threads must end too.
                stack.enter_context(closing(blocks))
            watch = watcher(detail, recording, outputs[0][1], streams[0][0], options)
            pieces = [
                _pieces(index, *each, len(outputs) > 1, Watcher() if index else watch)
                for index, each in enumerate(streams)
            ]
            for seconds, index, *results in heapq.merge(*pieces, key=lambda piece: piece[0]):
                for (write, count), block in zip(writers, results, strict=False):
                    if index < count and block is not None and len(block):
                        write(index, block)
                if progress:
                    progress(seconds, total)
            stack.close()
    notes = tuple(dict.fromkeys(recording.notes))
    return watch.onto(Result(name_of(source), name_of(outputs[0][0]), seconds=seconds, notes=notes))


def _pieces(
    index: int, stream: Stream, blocks: Blocks, residual: bool, watch: Watcher
) -> Iterator[Piece]:
    """One track, cleaned. The time is where the piece ends, so that tracks can be interleaved."""
    from unhiss.arrays import Aligned

    aligned, frames = Aligned(stream), 0
    waiting = np.empty((0, stream.channels), np.float32)  # input whose output is still to come

    def piece(cleaned: np.ndarray) -> Piece:
        nonlocal frames, waiting
        cleaned = cleaned.reshape(-1, stream.channels)
        watch.after(cleaned)
        frames += len(cleaned)
        removed = waiting[: len(cleaned)] - cleaned if residual else None
        waiting = waiting[len(cleaned) :]
        return frames / stream.rate, index, cleaned, removed

    for block in blocks:
        if residual:
            waiting = np.concatenate([waiting, block])
        watch.before(block)
        yield piece(aligned.process(block))
    yield piece(aligned.flush())


def _duration(recording: Recording) -> float | None:
    return max((track.frames or 0) / track.rate for track in recording.tracks) or None


def _kind_by_name(target: Place, source: Place) -> kinds.Kind | None:
    """The kind that the target's extension asks for, or None if it does not say."""
    if not isinstance(target, str | os.PathLike):
        return None
    end = kinds.extension(target)
    if not end or (end not in kinds.EXTENSIONS and end == kinds.extension(name_of(source))):
        return None
    with naming(target):
        return kinds.named(end)


def _settled(kind: kinds.Kind | None, target: Place, source: Recording) -> kinds.Kind | None:
    """Variants share extensions, as MP4 and M4A do. Under the same one, keep the source's."""
    is_variant = kind and kind.demuxer and kind.demuxer == source.kind.demuxer
    is_unchanged = kinds.extension(name_of(target)) == kinds.extension(source.path or "")
    return source.kind if is_variant and is_unchanged else kind


def check_distinct(source: Place, options: dict[str, Any], outputs: list[Place]) -> None:
    """Refuse to write over an input or another output, under whatever name."""
    inputs = source, options.get("noise"), options.get("prior")
    for index, place in enumerate(outputs):
        if is_among(place, inputs):
            reason = "an input, which is never overwritten"
        elif is_among(place, outputs[:index]):
            reason = "both the output and the residual"
        else:
            continue
        raise InputError(f"{name_of(place)} is {reason}: choose another name")
    if len(outputs) > 1 and outputs[0] is outputs[1]:
        raise InputError("the output and the residual cannot share a stream")
