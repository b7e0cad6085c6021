"""`unhiss fit-prior`."""

from __future__ import annotations

from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--frequency-independent", is_flag=True, help="One mean and spread for all bins.")
@click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")
def command(folder: Path, output: Path, frequency_independent: bool, overwrite: bool) -> None:
    """Fit a prior to the clean speech in FOLDER, for use with --prior."""
    from tqdm import tqdm

    from unhiss.errors import InputError
    from unhiss.files import atomic_write, find_audio
    from unhiss.files.identity import is_among
    from unhiss.prior import fit_prior

    paths = list(find_audio(folder))
    if not paths:
        raise InputError(f"{folder} holds no audio files")
    if output.exists() and is_among(output, paths):
        raise InputError(f"{output} is one of the recordings: choose another output")
    with atomic_write(output, overwrite=overwrite) as temporary:
        files = tqdm(paths, unit="file", disable=None, leave=False)
        fit_prior(files, per_frequency=not frequency_independent).save(temporary)
