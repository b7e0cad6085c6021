"""`unhiss measure`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

import click

from unhiss.cli import printable
from unhiss.cli._batches import (
    all_inputs,
    list_option,
    scheduler_option,
    tell,
    tell_failures,
    workers,
)
from unhiss.cli._options import jobs_option

if TYPE_CHECKING:
    from unhiss.batch.results import Result

_ON_SCREEN = ("seconds", "speech_db", "noise_db", "snr_db", "peak_db", "hum_hz")


@click.command()
@click.argument("inputs", nargs=-1, metavar="INPUT...")
@click.option("--csv", "table", metavar="FILE", help="Write a row for each file; - prints them.")
@click.option("--overwrite", is_flag=True, help="Replace the CSV if it exists.")
@list_option
@jobs_option
@scheduler_option
@click.option("-q", "--quiet", is_flag=True, help="Show no progress and no count.")
def command(
    inputs: tuple[str, ...],
    table: str | None,
    overwrite: bool,
    from_list: str | None,
    jobs: int | None,
    scheduler: str | None,
    quiet: bool,
) -> int:
    """Say how noisy recordings are, with no clean reference.

    Levels are RMS in dB under full scale. A figure that cannot be had is left empty, with a note.

    \b
      unhiss measure interview.mp3
      unhiss measure corpus/ --csv figures.csv
    """
    from unhiss.batch.results import Summary
    from unhiss.cli._allocator import return_large_blocks

    return_large_blocks()
    sources = all_inputs(inputs, from_list)
    is_one = len(sources) == 1 and not (from_list or scheduler or os.path.isdir(sources[0]))
    if "-" in sources and not is_one:
        raise click.UsageError("a pipe carries one recording: name no other input")
    summary = Summary()
    show: Callable[[Result], object]
    with ExitStack() as stack:
        if table is None:
            show = _list_figures if is_one else _screen_rows()
        else:
            show = stack.enter_context(_csv_rows(table, overwrite, sources, from_list))
        if is_one:
            show(_measure_one(sources[0], quiet))
            return 0
        from unhiss.batch.measure_many import find_jobs, measure_files

        sizes = (job.size for job in find_jobs(sources, sniff=False))
        is_on_screen = table in (None, "-") and sys.stdout.isatty()  # A bar would cut the rows.
        pool, advance = stack.enter_context(
            workers(jobs, scheduler, _warm_up, sizes, quiet or is_on_screen)
        )
        for result in stack.enter_context(closing(measure_files(sources, **pool))):
            summary.add(result)
            if advance:
                advance(result)
            if result.status != "not audio":
                show(result)
    tell_failures(summary, sources)
    if summary.failed or not quiet:
        tell(summary.text("measured"))
    return 1 if summary.failed else 0


def _measure_one(source: str, quiet: bool) -> Result:
    from unhiss.batch.measure_single import measure_file
    from unhiss.batch.progress import file_bar
    from unhiss.batch.results import Result

    if source == "-" and sys.stdin.isatty():
        raise click.UsageError("- reads audio from a pipe, and none is connected")
    with file_bar(quiet) as progress:
        figures = measure_file(sys.stdin.buffer if source == "-" else source, progress=progress)
    return Result("<stdin>" if source == "-" else source, "", "measured", measurement=figures)


@contextmanager
def _csv_rows(
    table: str, overwrite: bool, sources: list[str], listing: str | None
) -> Iterator[Callable[[Result], object]]:
    from unhiss.batch.table import AS_TEXT, MEASURE_COLUMNS, line, measure_row
    from unhiss.files.atomic import atomic_write
    from unhiss.files.identity import identity
    from unhiss.files.walk import looks_like_audio

    with ExitStack() as stack:
        if table in ("-", "/dev/stdout"):
            file = stack.enter_context(open(sys.stdout.fileno(), "w", closefd=False, **AS_TEXT))
        else:
            inputs = map(identity, filter(None, [*sources, listing]))
            is_file = os.path.isfile(table)  # Opening a FIFO to look at it would wait.
            if is_file and (looks_like_audio(table) or identity(table) in inputs):
                raise click.UsageError(
                    f"{table} is a recording or an input: give --csv another name"
                )
            draft = stack.enter_context(atomic_write(table, overwrite=overwrite))
            file = stack.enter_context(open(draft, "w", **AS_TEXT))
        file.write(line(MEASURE_COLUMNS))
        file.flush()  # before workers are forked with a copy of the buffer
        yield lambda result: file.write(line(measure_row(result)))


def _list_figures(result: Result) -> None:
    from unhiss.batch.table import MEASURE_COLUMNS, measure_row

    for name, cell in zip(MEASURE_COLUMNS, measure_row(result), strict=True):
        if cell != "":
            click.echo(f"{name:15}{'' if cell is None else printable(str(cell))}".rstrip())


def _screen_rows() -> Callable[[Result], None]:
    from unhiss.batch.table import measure_row

    header = ["".join(f"{name:>10}" for name in _ON_SCREEN) + "  file"]

    def show(result: Result) -> None:
        if result.measurement:
            values = (getattr(result.measurement, name) for name in _ON_SCREEN)
            cells = (f"{x:.1f}" if isinstance(x, float) else "" if x is None else x for x in values)
            notes = measure_row(result)[-1]
            name = printable(f"{result.source}  ({notes})" if notes else result.source)
            click.echo("\n".join([*header, "".join(f"{cell:>10}" for cell in cells) + f"  {name}"]))
            header.clear()

    return show


def _warm_up() -> None:
    from unhiss.batch.warming import warm_up

    warm_up(None, measures=True)
