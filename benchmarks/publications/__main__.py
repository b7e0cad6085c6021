"""`python -m benchmarks.publications DATA -o FOLDER`."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

import click

from benchmarks.publications.cache import Cache
from benchmarks.publications.corpus import Corpus
from benchmarks.publications.experiment import Experiment
from benchmarks.publications.parts import PARTS
from benchmarks.publications.style import save
from unhiss.errors import MissingExtraError, UnhissError
from unhiss.evaluation.quality import import_pesq

_QUICK_SENTENCES = 5
_QUICK_PARTS = ("model", "paper", "trackers")
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=_FOLDER)
@click.option("-o", "--output", type=_FOLDER, required=True, help="For figures, tables and scores.")
@click.option("--quick", is_flag=True, help="Every figure, from five sentences.")
@click.option(
    "--pesq-fifths",
    type=click.IntRange(0, 5),
    help="Take PESQ on so many balanced fifths of the mixtures.  [default: 5; 1 with --quick]",
)
@click.option("--part", "parts", type=click.Choice(list(PARTS)), multiple=True, help="Only this.")
def main(
    data: Path, output: Path, quick: bool, pesq_fifths: int | None, parts: tuple[str, ...]
) -> None:
    """Redraw the figures of the two publications, and write the tables behind them.

    DATA holds clean speech in sentences/, and traffic, factory and babble in noise/. Scores are
    kept in the output folder, so an interrupted run goes on where it stopped.
    """
    if pesq_fifths is None:
        pesq_fifths = 1 if quick else 5
    try:
        import_pesq()
    except MissingExtraError as error:
        click.echo(f"{error}; going on without it", err=True)
        pesq_fifths = 0
    try:
        corpus = Corpus(data, _QUICK_SENTENCES if quick else None)
        output.mkdir(parents=True, exist_ok=True)
        with closing(Cache(output / "scores.sqlite")) as cache:
            experiment = Experiment(corpus, cache, pesq_fifths)
            size = f"{len(corpus)} mixtures, with PESQ on {len(corpus) * pesq_fifths // 5} of them"
            for name in parts or (_QUICK_PARTS if quick else PARTS):
                figures, tables = PARTS[name](corpus, experiment)
                for stem, figure in figures.items():
                    save(figure, output / f"{stem}.png")
                report = output / f"{name}.md"
                report.write_text(f"# {name}\n\nThe corpus has {size}.\n\n{tables}", "utf-8")
                click.echo(", ".join([str(report), *(f"{stem}.png" for stem in figures)]))
    except (UnhissError, OSError) as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
