"""What the commands that take many files share: their inputs, their workers, their failures."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from unhiss.cli import printable

if TYPE_CHECKING:
    from unhiss.batch.results import Result, Summary

list_option = click.option(
    "--from-list",
    type=click.Path(dir_okay=False, exists=True, allow_dash=True),
    metavar="FILE",
    help="Take the inputs from this file, one path a line.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run a batch on this Dask cluster."
)


def all_inputs(inputs: tuple[str, ...], listing: str | None) -> list[str]:
    """Those on the command line, and those in the file `listing`."""
    if listing is None:
        if not inputs:
            raise click.UsageError("Missing argument 'INPUT...'.")
        return list(inputs)
    from unhiss.batch.lists import read_list

    with click.open_file(listing, "rb") as file:
        paths = read_list(file.read(), "the list" if listing == "-" else listing)
    return [*inputs, *(os.path.join(os.curdir, path) if path == "-" else path for path in paths)]


@contextmanager
def workers(
    jobs: int | None,
    scheduler: str | None,
    warm_up: Callable[[], object],
    sizes: Iterable[int],
    quiet: bool,
) -> Iterator[tuple[dict[str, Any], Callable[[Result], None] | None]]:
    """Yield the arguments `executor` and `jobs`, and a function that moves the bar, if any."""
    from unhiss.batch.pools import LocalPool, dask_pool
    from unhiss.batch.progress import batch_bar
    from unhiss.cores import cores

    with ExitStack() as stack:
        if scheduler:
            executor = stack.enter_context(dask_pool(scheduler))
        else:
            jobs = jobs or cores()
            executor = stack.enter_context(LocalPool(jobs, warm_up))
        on_result = stack.enter_context(batch_bar(quiet, sizes, getattr(executor, "meter", ())))
        yield {"executor": executor, "jobs": jobs}, on_result


def tell_failures(summary: Summary, inputs: list[str]) -> None:
    """Print a line for each file that failed, but only one for all that a lost cluster left."""
    from unhiss.batch.dispatch import UNTRIED

    lines = {}
    for result in sorted(summary.failed, key=lambda result: result.source):
        is_untried = result.reason.startswith(UNTRIED)
        line = f"the rest were {result.reason}: run again" if is_untried else f"{result.error}"
        lines[line] = is_untried
    for line in sorted(lines, key=lines.__getitem__):
        tell(line)
    if summary.counts.total() == summary.counts["not audio"] + summary.counts["copied"]:
        more = f" and {len(inputs) - 5} more" if len(inputs) > 5 else ""
        raise click.ClickException(f"found no audio in {', '.join(inputs[:5])}{more}")


def tell(message: str) -> None:
    """One line on standard error."""
    click.echo(f"unhiss: {printable(message)}", err=True)
