"""`unhiss listening`."""

from __future__ import annotations

from pathlib import Path

import click

from unhiss.cli import printable
from unhiss.errors import InputError

_PATH = click.Path(path_type=Path)
_FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


@click.group()
def command() -> None:
    """Build a blind A/B listening test, and count its answers."""


@command.command()
@click.argument("baseline", type=_PATH)
@click.argument("candidate", type=_PATH)
@click.option("-o", "--output", type=_PATH, required=True, metavar="FOLDER", help="A new folder.")
def build(baseline: Path, candidate: Path, output: Path) -> None:
    """Make a page that compares the recordings of two folders.

    Files pair up by name. Each subfolder, such as one per SNR, is counted apart in the results.
    """
    from unhiss.evaluation.listening import QUESTIONS, build_test
    from unhiss.evaluation.listening.key import KEY_FILE, PAGE_FOLDER

    key = build_test(baseline, candidate, output)
    click.echo(f"{len(key.recordings) * len(QUESTIONS)} comparisons per listener.")
    click.echo(
        printable(f"Give listeners the folder {output / PAGE_FOLDER}; they open index.html.")
    )
    click.echo(printable(f"Keep {output / KEY_FILE} from them: it says which clip is which."))


@command.command()
@click.argument("folder", type=_PATH)
@click.argument("answers", type=_PATH, nargs=-1, required=True)
@click.option("-o", "--figure", type=_PATH, metavar="FILE", help="Draw a PNG, SVG or PDF chart.")
@click.option("--overwrite", is_flag=True, help="Replace the chart if it exists.")
def results(folder: Path, answers: tuple[Path, ...], figure: Path | None, overwrite: bool) -> None:
    """Count the ANSWERS to the test in FOLDER, with a binomial test.

    ANSWERS are the files that listeners saved, or folders of them.
    """
    from unhiss.evaluation.listening import QUESTIONS, load_key, read_answers, tally
    from unhiss.evaluation.listening.figure import draw
    from unhiss.files import atomic_write

    if figure and figure.suffix.lower() not in _FIGURE_SUFFIXES:
        raise InputError(f"the name of the chart must end in {', '.join(_FIGURE_SUFFIXES)}")
    key = load_key(folder)
    listeners = read_answers(key, answers)
    preferences = tally(key, listeners)

    click.echo(printable(f"Preference for {key.candidate} over {key.baseline}"))
    click.echo(f"Listeners: {len(listeners)}")
    for index, row in enumerate(preferences):
        if index % len(QUESTIONS) == 0:
            click.echo(f"\n{printable(row.condition):23}    votes  share  95% interval  p")
        click.echo(
            f"{row.question} {QUESTIONS[row.question][0]:20}{f'{row.votes}/{row.total}':>9}"
            f"{row.share:7.0%}{row.low:6.0%} to {row.high:4.0%}  {row.p_value:.2g} {row.stars}"
        )
    if figure:
        chart = draw(preferences, key)
        with atomic_write(figure, overwrite=overwrite) as draft:
            chart.savefig(draft, format=figure.suffix[1:].lower())
