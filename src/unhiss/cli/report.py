"""`unhiss report`."""

from __future__ import annotations

from typing import Any

import click

from unhiss.cli._options import engine_options


@click.command()
@click.argument("source", metavar="INPUT")
@click.option("-o", "--output", required=True, metavar="FILE", help="The page, ending in .html.")
@click.option("--overwrite", is_flag=True, help="Replace the page if it exists.")
@engine_options
@click.option("-q", "--quiet", is_flag=True, help="Show only warnings and errors.")
def command(source: str, output: str, quiet: bool, **options: Any) -> None:
    """Make a web page to hear and see what is removed.

    The page is one file that works offline. It holds the audio, or excerpts of a long recording.

    \b
      unhiss report interview.mp3 -o report.html
    """
    from unhiss.batch.progress import file_bar
    from unhiss.report import write_report

    with file_bar(quiet) as progress:
        write_report(source, output, progress=progress, **options)
