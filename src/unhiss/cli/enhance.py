"""`unhiss enhance`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from unhiss.cli import is_closed_pipe, mute_output
from unhiss.cli._batches import (
    all_inputs,
    list_option,
    scheduler_option,
    tell,
    tell_failures,
    workers,
)
from unhiss.cli._options import EngineCommand, engine_options, jobs_option

if TYPE_CHECKING:
    from unhiss.batch.results import Result


@click.command(cls=EngineCommand)
@click.argument("inputs", nargs=-1, metavar="INPUT...")
@click.option(
    "-o", "--output", required=True, metavar="PATH", help="A file, a folder, or - for a pipe."
)
@click.option("--overwrite", is_flag=True, help="Replace outputs that exist.")
@click.option("--residual", metavar="FILE", help="Also write what was removed.")
@click.option("--format", metavar="EXT", help="Convert, for example to flac, mp3 or raw.")
@click.option("--output-rate", type=int, metavar="HZ", help="Resample the output to this rate.")
@click.option("--csv", metavar="FILE", help="Log each file's figures before and after.")
@list_option
@click.option("--copy-others", is_flag=True, help="Copy the files that are not audio too.")
@engine_options
@jobs_option
@scheduler_option
@click.option("--rate", type=int, metavar="HZ", help="Read raw PCM at this rate.")
@click.option("--channels", type=int, metavar="N", help="Of raw PCM.  [default: 1]")
@click.option("--sample-format", metavar="NAME", help="Of raw PCM, as in ffmpeg.  [default: s16le]")
@click.option("-q", "--quiet", is_flag=True, help="Show only warnings and errors.")
def command(
    inputs: tuple[str, ...],
    output: str,
    residual: str | None,
    from_list: str | None,
    copy_others: bool,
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
    sources = all_inputs(inputs, from_list)
    if options["csv"] == "-":
        raise click.UsageError("the log is kept from run to run, so --csv needs a file")
    given = {name: options.pop(name) for name in RawFormat._fields}
    raw = {name: value for name, value in given.items() if value is not None}
    if raw and "rate" not in raw:
        raise click.UsageError("raw PCM needs --rate")
    output = "-" if output == "/dev/stdout" else output  # It may lead to a file that exists.
    into_folder = output != "-" and (os.path.isdir(output) or output.endswith(("/", os.sep)))
    is_folder = sources[0] != "-" and os.path.isdir(sources[0])
    if not (into_folder or is_folder or from_list or len(sources) > 1):
        if scheduler or copy_others:
            flag = "--scheduler runs" if scheduler else "--copy-others is for"
            raise click.UsageError(f"{flag} a batch: give a folder as the output")
        options["raw"] = RawFormat(**raw) if raw else None
        _enhance_one(sources[0], output, residual, quiet, {**options, "jobs": jobs})
        return 0
    if "-" in (*sources, output):
        raise click.UsageError("a pipe carries one recording: name one input and one output")
    if raw or residual is not None:
        flag = "--rate" if raw else "--residual"
        hint = "; to resample, use --output-rate" if raw else ""
        raise click.UsageError(
            f"{flag} is for one recording: name one input and one output file{hint}"
        )
    options |= {"keep_paths": bool(from_list), "copy_others": copy_others}
    return _enhance_many(sources, output, jobs, scheduler, quiet, options)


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
    quiet = quiet or "-" in (source, target)
    with file_bar(quiet) as progress:
        try:
            result = enhance_file(
                sys.stdin.buffer if source == "-" else source,
                stdout if target == "-" else target,
                residual=stdout if residual == "-" else residual,
                progress=progress,
                measure=False if quiet else "levels",
                **options,
            )
        except OSError as error:
            if not is_closed_pipe(error):
                raise
            mute_output()  # The reader has all it wants.
            if residual is not None:
                reason = "a pipe was closed before the end, so the other output is not written"
                raise click.ClickException(reason) from error
            return
    if result.change and not quiet:
        tell("; ".join(filter(None, [str(result.change), result.change.warning])))


def _enhance_many(
    inputs: list[str],
    output: str,
    jobs: int | None,
    scheduler: str | None,
    quiet: bool,
    options: dict[str, Any],
) -> int:
    from unhiss.batch.many import enhance_files
    from unhiss.batch.plan import Plan
    from unhiss.measuring.figures import GREAT_LOSS_DB

    losses, first_loss = 0, ""

    def on_result(result: Result) -> None:
        nonlocal losses, first_loss
        if (result.lowered_db or 0) >= GREAT_LOSS_DB:
            losses, first_loss = losses + 1, first_loss or result.source
        if advance:
            advance(result)

    sizes = Plan(inputs, output).sizes()
    with workers(jobs, scheduler, lambda: _warm_up(options), sizes, quiet) as (pool, advance):
        summary = enhance_files(inputs, output, on_result=on_result, **pool, **options)
    tell_failures(summary, inputs)
    if losses and not quiet:
        tell(
            f"{losses} lost {GREAT_LOSS_DB:.0f} dB or more overall, such as {first_loss}: check "
            f"that no voice was taken for noise; {options['csv'] or '--csv'} lists each file"
        )
    if summary.failed or not quiet:
        hint = "; --overwrite redoes those that are done" if summary.counts["exists"] else ""
        tell(f"{summary}{hint}")
    return 1 if summary.failed else 0


def _warm_up(options: dict[str, Any]) -> None:
    import unhiss.batch.single  # noqa: F401
    from unhiss.batch.warming import warm_up

    warm_up(options, measures=bool(options["csv"]))
