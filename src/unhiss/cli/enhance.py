"""`unhiss enhance`."""

from __future__ import annotations

import os
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from unhiss.cli import is_closed_pipe, mute_output, printable
from unhiss.cli._options import engine_options, jobs_option

if TYPE_CHECKING:
    from unhiss.batch.results import Summary


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option(
    "-o", "--output", required=True, metavar="PATH", help="A file, a folder, or - for a pipe."
)
@click.option("--overwrite", is_flag=True, help="Replace outputs that exist.")
@click.option("--residual", metavar="FILE", help="Also write what was removed.")
@click.option("--format", metavar="EXT", help="Convert, for example to flac, mp3 or raw.")
@click.option("--output-rate", type=int, metavar="HZ", help="Resample the output to this rate.")
@engine_options
@jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run a batch on this Dask cluster.")
@click.option("--rate", type=int, metavar="HZ", help="Read raw PCM at this rate.")
@click.option("--channels", type=int, metavar="N", help="Of raw PCM.  [default: 1]")
@click.option("--sample-format", metavar="NAME", help="Of raw PCM, as in ffmpeg.  [default: s16le]")
@click.option("-q", "--quiet", is_flag=True, help="Show only warnings and errors.")
def command(
    inputs: tuple[str, ...],
    output: str,
    residual: str | None,
    jobs: int | None,
    scheduler: str | None,
    quiet: bool,
    **options: Any,
) -> int:
    """Remove the noise from recordings, videos, folders or a pipe.

    The output is the same kind of file as the input, unless its extension asks for another.

    \b
      unhiss enhance interview.mp3 -o clean.mp3
      unhiss enhance corpus/ -o cleaned/
      ffmpeg -i talk.mp4 -f wav - | unhiss enhance - -o - | ffplay -
    """
    from unhiss.cli._allocator import return_large_blocks
    from unhiss.files.recording import RawFormat

    return_large_blocks()
    given = {name: options.pop(name) for name in RawFormat._fields}
    raw = {name: value for name, value in given.items() if value is not None}
    if raw and "rate" not in raw:
        raise click.UsageError("raw PCM needs --rate")
    output = "-" if output == "/dev/stdout" else output  # It may lead to a file that exists.
    into_folder = output != "-" and (os.path.isdir(output) or output.endswith(("/", os.sep)))
    is_batch = into_folder or len(inputs) > 1 or (inputs[0] != "-" and os.path.isdir(inputs[0]))
    if not is_batch:
        if scheduler:
            raise click.UsageError("--scheduler runs a batch: give a folder as the output")
        options["raw"] = RawFormat(**raw) if raw else None
        _enhance_one(inputs[0], output, residual, quiet, options)
        return 0
    if "-" in (*inputs, output):
        raise click.UsageError("a pipe carries one recording: name one input and one output")
    if raw or residual is not None:
        flag = "--rate" if raw else "--residual"
        hint = "; to resample, use --output-rate" if raw else ""
        raise click.UsageError(
            f"{flag} is for one recording: name one input and one output file{hint}"
        )
    return _enhance_many(inputs, output, jobs, scheduler, quiet, options)


def _enhance_one(
    source: str, target: str, residual: str | None, quiet: bool, options: dict[str, Any]
) -> None:
    from unhiss.batch.progress import file_bar
    from unhiss.batch.single import enhance_file

    if source == "-" and sys.stdin.isatty():
        raise click.UsageError("- reads audio from a pipe, and none is connected")
    if "-" in (target, residual) and sys.stdout.isatty():
        raise click.UsageError("- writes audio to a pipe, and none is connected")
    stdout = sys.stdout.buffer
    with file_bar(quiet or "-" in (source, target)) as progress:
        try:
            enhance_file(
                sys.stdin.buffer if source == "-" else source,
                stdout if target == "-" else target,
                residual=stdout if residual == "-" else residual,
                progress=progress,
                **options,
            )
        except OSError as error:
            if not is_closed_pipe(error):
                raise
            mute_output()  # The reader has all it wants.
            if residual is not None:
                reason = "a pipe was closed before the end, so the other output is not written"
                raise click.ClickException(reason) from error


def _enhance_many(
    inputs: tuple[str, ...],
    output: str,
    jobs: int | None,
    scheduler: str | None,
    quiet: bool,
    options: dict[str, Any],
) -> int:
    from unhiss.batch.many import cores, enhance_files, make_plan
    from unhiss.batch.pools import LocalPool, dask_pool
    from unhiss.batch.progress import batch_bar

    sizes = make_plan(inputs, output, None, False).sizes()
    with ExitStack() as stack:
        if scheduler:
            executor = stack.enter_context(dask_pool(scheduler))
        else:
            jobs = jobs or cores()
            executor = stack.enter_context(LocalPool(jobs, lambda: _warm_up(options)))
        on_result = stack.enter_context(batch_bar(quiet, sizes, getattr(executor, "meter", ())))
        summary = enhance_files(
            inputs, output, executor=executor, jobs=jobs, on_result=on_result, **options
        )
    for line in _failures(summary):
        click.echo(f"unhiss: {printable(line)}", err=True)
    if summary.counts.total() == summary.counts["not audio"]:
        raise click.ClickException(f"found no audio in {', '.join(inputs)}")
    if summary.failed or not quiet:
        hint = "; --overwrite redoes those that are done" if summary.counts["exists"] else ""
        click.echo(f"unhiss: {summary}{hint}", err=True)
    return 1 if summary.failed else 0


def _failures(summary: Summary) -> list[str]:
    """A line for each file that failed, but only one for all that a lost cluster left."""
    from unhiss.batch.dispatch import UNTRIED

    lines = {}
    for result in sorted(summary.failed, key=lambda result: result.source):
        reason = (result.error or "").removeprefix(f"{result.source}: ")
        is_untried = reason.startswith(UNTRIED)
        lines[f"the rest were {reason}: run again" if is_untried else f"{result.error}"] = (
            is_untried
        )
    return sorted(lines, key=lines.__getitem__)


def _warm_up(options: dict[str, Any]) -> None:
    """Compile or load the kernels once, and not in every worker."""
    import numpy as np

    import unhiss.batch.single  # noqa: F401
    from unhiss.settings import OPTIONS
    from unhiss.stream import Stream

    wanted = {name: options[name] for name in OPTIONS if name in options and name != "noise"}
    Stream(16000, **wanted).process(np.zeros(16000, np.float32))
