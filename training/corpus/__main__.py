"""Build the training, validation and test packs from the sources that a manifest lists.

Each source's result is kept in OUTPUT/cache, so a second run does only what is missing.
"""

from __future__ import annotations

from pathlib import Path

import click

from training.corpus.build import build
from training.corpus.manifest import MANIFEST, read_manifest


@click.command(help=__doc__)
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--repositories",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Read clones from owner+name under this folder instead of cloning from GitHub.",
)
@click.option(
    "--manifest",
    default=MANIFEST,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Other sources, in the form of training/corpus/sources.toml.",
)
@click.option(
    "--made-minutes",
    default=40.0,
    type=click.FloatRange(0),
    show_default=True,
    help="How much to make of raised, sung, whispered and laughing voices.",
)
@click.option("--seed", default=0, show_default=True)
@click.option("--jobs", default=1, type=click.IntRange(1), help="Sources to work on at once.")
def main(
    output: Path,
    repositories: Path | None,
    manifest: Path,
    made_minutes: float,
    seed: int,
    jobs: int,
) -> None:
    sources = read_manifest(manifest)
    build(
        sources, output, repositories=repositories, made_minutes=made_minutes, seed=seed, jobs=jobs
    )


if __name__ == "__main__":
    main()
