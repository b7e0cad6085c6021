"""`unhiss evaluate`."""

from __future__ import annotations

from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unhiss.cli import printable
from unhiss.cli._options import jobs_option
from unhiss.errors import InputError, MissingExtraError

if TYPE_CHECKING:
    from unhiss.evaluation.scoring import FileScores

_PATH = click.Path(path_type=Path)
# Each measure's name on screen, its decimals and its unit.
_SHOWN = {"pesq": ("PESQ", 3, ""), "stoi": ("STOI", 3, ""), "si_sdr": ("SI-SDR", 2, " dB")}


@click.command()
@click.argument("clean", type=_PATH)
@click.argument("test", type=_PATH)
@click.option("--csv", "table", type=_PATH, metavar="FILE", help="Save a row per file.")
@click.option("--overwrite", is_flag=True, help="Replace the CSV file if it exists.")
@jobs_option
def command(clean: Path, test: Path, table: Path | None, overwrite: bool, jobs: int | None) -> int:
    """Score TEST against CLEAN: PESQ, STOI and SI-SDR.

    Give two files, or two folders whose files share their names. The exit status is 1 if any
    file could not be scored; the others are still scored and saved.
    """
    from tqdm import tqdm

    from unhiss.evaluation.pairing import pair_files
    from unhiss.evaluation.quality import import_pesq
    from unhiss.evaluation.scoring import score_pairs, write_csv
    from unhiss.files import atomic_write
    from unhiss.files.identity import is_among

    pairs = pair_files(clean, test)
    recordings = (path for pair in pairs for path in (pair.first, pair.second) if path)
    if table and table.exists() and is_among(table, recordings):
        raise InputError(f"{table} is one of the recordings: give --csv another name")
    with ExitStack() as stack:
        # Claimed first, so that a path that cannot be written fails before the long work.
        draft = table and stack.enter_context(atomic_write(table, overwrite=overwrite))
        try:
            import_pesq()
        except MissingExtraError as error:
            _tell(f"{error}; scoring without it")
        scored = stack.enter_context(closing(score_pairs(pairs, jobs)))
        results = list(tqdm(scored, total=len(pairs), unit="file", disable=None, leave=False))
        if draft:
            write_csv(results, draft)
    _report(results)
    return int(any(result.problems for result in results))


def _report(results: list[FileScores]) -> None:
    from unhiss.evaluation.intervals import mean_interval
    from unhiss.evaluation.quality import NARROWBAND_RATE

    for result in results:
        if result.changes:
            _tell(f"{result.file}: {', '.join(result.changes)}")
    for result in results:
        if result.problems:
            verdict = "scored in part" if result.scores else "not scored"
            _tell(f"{result.file}: {verdict}: {'; '.join(result.problems)}")

    columns: dict[tuple[str, int, str], list[float]] = {}
    for measure, (name, decimals, unit) in _SHOWN.items():
        for result in results:
            # Narrowband and wideband PESQ are two scales, and never share a mean.
            band = "-NB" if measure == "pesq" and result.rate == NARROWBAND_RATE else ""
            if measure in result.scores:
                columns.setdefault((name + band, decimals, unit), []).append(result.scores[measure])
    for (name, decimals, unit), values in columns.items():
        mean, half_width = mean_interval(values)
        text = f"{name:8}{mean:7.{decimals}f}"
        text += f" ± {half_width:.{decimals}f}{unit}" if len(values) > 1 else unit
        if len(results) > 1:
            interval = "mean and 95% interval, " if len(values) > 1 else ""
            text = f"{text:28}({interval}{len(values)} of {len(results)} files)"
        click.echo(text)


def _tell(message: str) -> None:
    click.echo(f"unhiss: {printable(message)}", err=True)
