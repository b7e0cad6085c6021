"""python -m benchmarks.estimates corpus/test --data ../shared/data"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click
import numpy as np

import unhiss
from benchmarks.estimates import rivals
from benchmarks.estimates.mixtures import KINDS, RATES, SNRS_DB, SPEECH_DB, Material, Mixture
from benchmarks.measuring import level_db, print_table

METHODS = ("unhiss", "WADA-SNR", "Percentile")
CLEANERS: dict[str, dict[str, Any]] = {
    "`studio`": {},
    "`learned`": {"preset": "learned"},
    "`learned`, 12 dB": {"preset": "learned", "reduction_db": 12},
    "`classic`": {"preset": "classic"},
}
IDEAL = "The noise alone, 20 dB down"
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("split", type=_FOLDER)
@click.option("--data", type=_FOLDER, help="Add the noises of the evaluation data.")
@click.option("--sentences", is_flag=True, help="Take the speech from the evaluation data too.")
@click.option("--lowered", is_flag=True, help='Check the "lowered by" figures instead.')
@click.option("--count", default=5, help="Mixtures for each rate, kind of noise and SNR.")
@click.option("--seed", default=0)
def main(split: Path, data: Path, sentences: bool, lowered: bool, count: int, seed: int) -> None:
    """Print the errors of `unhiss.measure`, in dB, on mixtures from a SPLIT of the corpus."""
    cases, errors = [], []
    for mixture in Material(split, data, sentences).mixtures(count, seed):
        cases.append(mixture[:3])
        errors.append(_lowered_errors(mixture) if lowered else _level_errors(mixture))
    rates, kinds, snrs = map(np.array, zip(*cases, strict=True))
    groups = {"All": rates > 0} | {kind.title(): kinds == kind for kind in KINDS}
    sizes = np.abs(errors)
    if lowered:
        header = [
            "Cleaner",
            "Noise",
            "Pauses: mean",
            "median",
            "within 1 dB",
            "Other margins: mean",
            "within 1 dB",
            "Speech",
        ]
        rows = [
            [cleaner, name, *_lowered_cells(sizes[chosen, index])]
            for index, cleaner in enumerate([*CLEANERS, IDEAL])
            for name, chosen in groups.items()
        ]
    else:
        groups |= {f"{snr} dB": snrs == snr for snr in SNRS_DB}
        groups |= {f"{rate // 1000} kHz": rates == rate for rate in RATES}
        header = ["Mixtures", *(f"{x}: {m}" for x in ("SNR", "Noise") for m in METHODS)]
        rows = [
            [name, *(f"{mean:.1f}" for mean in np.nanmean(sizes[chosen], axis=0).T.ravel())]
            for name, chosen in groups.items()
        ]
    missing = np.isnan(sizes).any(axis=(1, 2)).sum()
    print_table(f"{len(cases)} mixtures, {missing} with a figure missing", header, rows)


def _level_errors(mixture: Mixture) -> list[tuple[float, float]]:
    """Each method's errors in the SNR and in the noise level."""
    audio, rate = mixture.speech + mixture.noise, mixture.rate
    share = 10 ** ((level_db(mixture.speech) - SPEECH_DB) / 10)
    ours = unhiss.measure(audio, rate)
    estimates = [
        np.array([ours.speech_db, ours.noise_db], float),
        rivals.wada(audio, share),
        rivals.percentile(audio, rate, share),
    ]
    noise_db = level_db(mixture.noise)
    return [(s - n - (SPEECH_DB - noise_db), n - noise_db) for s, n in estimates]


def _lowered_errors(mixture: Mixture) -> list[tuple[float, float, float]]:
    """For each cleaner: the pauses' error, the direct measurement's own doubt, the speech's error.

    Known pauses are the gaps between utterances, from 200 ms after a sound to 100 ms before the
    next. The doubt is how far the direct measurement moves when both margins are 50 ms.
    """
    before, rate, errors = mixture.speech + mixture.noise, mixture.rate, []
    known, wider = mixture.pauses(), mixture.pauses(0.05, 0.05)
    outputs = [unhiss.enhance(before, rate, **options) for options in CLEANERS.values()]
    for after in [*outputs, mixture.speech + mixture.noise / 10]:
        change = unhiss.compare(before, after, rate)
        direct, other = (
            level_db(before[x]) - level_db(after[x]) if x.any() else np.nan for x in (known, wider)
        )
        # The part of the output that is the clean speech, by least squares.
        voice = -20 * np.log10(after @ mixture.speech / (mixture.speech @ mixture.speech))
        pauses, speech = np.array([change.pauses_lowered_db, change.speech_lowered_db], float)
        errors.append((pauses - direct, other - direct, speech - voice))
    return errors


def _lowered_cells(sizes: Any) -> list[str]:
    pauses, doubt, speech = (column[~np.isnan(column)] for column in sizes.T)
    means = [f"{x:.1f}" for x in (pauses.mean(), np.median(pauses), doubt.mean(), speech.mean())]
    shares = [f"{np.mean(x <= 1):.0%}" for x in (pauses, doubt)]
    return [*means[:2], shares[0], means[2], shares[1], means[3]]


if __name__ == "__main__":
    main()
