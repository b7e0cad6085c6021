"""`unhiss demo`."""

from __future__ import annotations

from typing import Any

import click

from unhiss.cli import printable
from unhiss.cli._options import EngineCommand, engine_options


@click.command(cls=EngineCommand)
@click.argument("folder", default="demo")
@engine_options
def command(folder: str, **options: Any) -> None:
    """Clean a built-in sample, to hear what unhiss does.

    Writes before.wav and after.wav into FOLDER, which is "demo" by default.
    """
    from unhiss.sample import write_demo

    before, after = write_demo(folder, **options)
    click.echo(printable(f"Noisy:   {before}"))
    click.echo(printable(f"Cleaned: {after}"))
