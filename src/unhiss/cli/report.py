"""`unhiss report`."""

from __future__ import annotations

import re
from typing import Any

import click

from unhiss.cli._options import EngineCommand, engine_options


def _seconds(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    """790, 13:10 or 0:13:10 as seconds."""
    if text is None:
        return None
    if not re.fullmatch(r"\d+(:[0-5]?\d){0,2}(\.\d*)?|\.\d+", text):
        raise click.BadParameter(f"{text!r} is no time: write it as 790, 13:10 or 1:02:30.5")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))


@click.command(cls=EngineCommand)
@click.argument("source", metavar="INPUT")
@click.option("-o", "--output", required=True, metavar="FILE", help="The page, ending in .html.")
@click.option(
    "--start",
    callback=_seconds,
    default="0",
    metavar="TIME",
    help="Begin here, such as 13:10 or 790.",
)
@click.option("--duration", callback=_seconds, metavar="TIME", help="Cover only this much.")
@click.option("--overwrite", is_flag=True, help="Replace the page if it exists.")
@engine_options
@click.option("-q", "--quiet", is_flag=True, help="Show only warnings and errors.")
def command(source: str, output: str, quiet: bool, **options: Any) -> None:
    """Make a web page to hear and see what is removed.

    The page is one file that works offline. It holds the audio, or excerpts of a long recording.

    \b
      unhiss report interview.mp3 -o report.html
      unhiss report interview.mp3 -o part.html --start 13:00 --duration 60
    """
    from unhiss.batch.progress import file_bar
    from unhiss.report import write_report

    with file_bar(quiet) as progress:
        write_report(source, output, progress=progress, **options)
