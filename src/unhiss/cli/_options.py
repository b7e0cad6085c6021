"""The library's options as command-line flags. Defaults live in `unhiss.settings` alone."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

from unhiss.settings import CHOICES, KEEPS, PRESETS, PRIORS

F = TypeVar("F", bound=Callable[..., Any])

_STRENGTHS = ", ".join(f"{name} {preset.reduction_db:g}" for name, preset in PRESETS.items())
_PRESETS = (
    "studio: the best sound, for whole recordings. learned: twice as fast, and works live. "
    "classic: no network, for steady noise at the lowest cost. paper: as published, for research."
)
_METHODS = {
    "noise_tracker": "How the noise PSD is tracked.",
    "speech_psd": "How the speech PSD is estimated.",
    "estimator": "The gain rule.",
    "uncertainty": "How the uncertainty of the speech PSD is modelled.",
}
_FLAGS = [
    click.option(
        "--preset",
        type=click.Choice(list(PRESETS)),
        help=f"{_PRESETS}  [default: studio for files, learned for pipes and live]",
    ),
    click.option(
        "--reduction-db",
        type=float,
        metavar="DB",
        help=f"The most that noise is lowered; 0 changes nothing.  [default: {_STRENGTHS}]",
    ),
    click.option("--noise", metavar="FILE", help="A recording of the noise alone."),
    click.option("--dereverb", is_flag=True, help="Remove a room's echo too."),
    click.option(
        "--keep",
        type=click.Choice(KEEPS),
        help="jingles: music that plays alone stays. music: only steady noise goes. voice: all "
        "music goes.  [default: jingles]",
    ),
    click.option(
        "--link-channels/--no-link-channels",
        default=None,
        help="One gain for all channels, or one each.  [default: studio links those with the same "
        "talker]",
    ),
    click.option("--delay-ms", type=float, metavar="MS", help="Delay, 4 to 32.  [default: 32]"),
    click.option("--prior", metavar="NAME|FILE", help=f"{', '.join(PRIORS)}, or a prior file."),
    *(
        click.option(f"--{name.replace('_', '-')}", type=click.Choice(CHOICES[name]), help=text)
        for name, text in _METHODS.items()
    ),
]
jobs_option = click.option(
    "-j", "--jobs", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]"
)


class EngineCommand(click.Command):
    """Its help lists the flags that choose a method apart from the everyday ones."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": [], "Methods, for research": []}
        everyday, methods = sections.values()
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                (methods if parameter.name in ("prior", *_METHODS) else everyday).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def engine_options(command: F) -> F:
    """Add the shared flags. The command takes them as `**options` and passes them on."""
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command
