"""The `unhiss` command. Each subcommand is a module here that defines `command`."""

from __future__ import annotations

import errno
import io
import logging
import os
import stat
import sys
from glob import glob
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from unhiss.cli._signals import interruptible


class _Subcommands(click.Group):
    """Imports only the subcommand that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in iter_modules(__path__))
        return sorted(name.replace("_", "-") for name in names if not name.startswith("_"))

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{__name__}.{name.replace('-', '_')}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with interruptible():
                return super().invoke(ctx)
        except EOFError as error:  # from a decoder, say. click would take it for Ctrl-D.
            raise click.ClickException(f"EOFError: {error}") from error


@click.group(cls=_Subcommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="unhiss")
def unhiss() -> None:
    """Remove noise from speech."""


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"unhiss: {printable(record.getMessage())}"


def main() -> None:
    """Run the command, and turn any failure into one line and a non-zero exit status."""
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    logger = logging.getLogger("unhiss")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Redirected, it may lack a name's characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = _expanded(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:]
    try:
        sys.exit(unhiss.main(arguments, prog_name="unhiss", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        message, status = error.format_message(), error.exit_code
    except click.Abort:
        message, status = "interrupted", 130
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        if is_closed_pipe(error):  # as click ends on other systems
            mute_output()
            sys.exit(1)
        from unhiss.batch.results import describe

        message, status = describe(error), 1
    click.echo(f"unhiss: {printable(message)}", err=True)
    sys.exit(status)


def _expanded(arguments: list[str]) -> list[str]:
    """Expand `~`, `*` and `?`, which Windows shells leave to the program.

    click would also take the brackets of "take [1].wav" for a pattern, and so name "take 1.wav".
    """
    expanded = []
    for argument in map(os.path.expanduser, arguments):
        is_pattern = "*" in argument or "?" in argument
        found = is_pattern and glob(argument.replace("[", "[[]"), recursive=True)
        expanded += sorted(found or [argument])
    return expanded


def is_closed_pipe(error: Exception) -> bool:
    """Whether `error` comes from writing to a pipe whose reader has gone."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None and stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def mute_output() -> None:
    """Drop what standard output still holds, or Python would complain of it at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def printable(text: str) -> str:
    """`text` with control characters escaped, so that a file name cannot steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
