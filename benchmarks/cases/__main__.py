"""Check that unhiss removes faint noise, keeps every voice, and knows when someone speaks.

\b
    python -m benchmarks.cases --prior run/prior.npz
    python -m benchmarks.cases floors presence

The cases of music, stereo, rooms and seams are for `studio`. The exit status is 1 if a case fails.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.cases import fidelity, floors, music, presence, rooms, seams, stereo, voices
from benchmarks.cases.bench import Bench
from benchmarks.measuring import print_table
from unhiss.options import for_whole, resolve

PARTS = {"floors": floors, "voices": voices, "fidelity": fidelity, "presence": presence}
STUDIO_PARTS = {"music": music, "stereo": stereo, "rooms": rooms, "seams": seams}
ALL_PARTS = PARTS | STUDIO_PARTS
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(ALL_PARTS)))
@click.option(
    "--data",
    default="../shared/data",
    type=_FOLDER,
    show_default=True,
    help="Holds sentences/ at 16 kHz and fullband/ at 48 kHz, as FLAC.",
)
@click.option(
    "--corpus",
    default="../corpus",
    type=_FOLDER,
    show_default=True,
    help="What training.corpus built. Only its validation split is read.",
)
@click.option("--prior", type=click.Path(exists=True), help="Candidate weights.")
@click.option("--preset", help="Another preset than the default.")
@click.option("--delay-ms", type=float, help="The delay that unhiss may take.")
def main(parts: tuple[str, ...], data: Path, corpus: Path, **options: object) -> None:
    bench, outcomes = Bench(data, corpus / "validation", options), []

    def rows(part: str) -> Iterator[list[str]]:
        for case, result, bar, passed in ALL_PARTS[part].cases(bench):
            if passed is not None:
                outcomes.append(bool(passed))
            yield [case, result, bar, "" if passed is None else "pass" if passed else "FAIL"]

    is_studio = resolve(**for_whole(options)).preset == "studio"
    for part in parts or (ALL_PARTS if is_studio else PARTS):
        print_table(str(ALL_PARTS[part].__doc__), ["Case", "Result", "Bar", "Verdict"], rows(part))
    print(f"\n{sum(outcomes)} of {len(outcomes)} cases pass.")
    raise SystemExit(not all(outcomes))


if __name__ == "__main__":
    main()
