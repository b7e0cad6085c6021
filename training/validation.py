"""Plain mixtures of held-out speech and noise, for choosing among models and settings.

\b
    python -m training.validation CORPUS/validation -o FOLDER
    python -m training.validation SPEECH NOISE -o FOLDER

The first reads a split that `training.corpus` built, the second two folders of recordings.
Both write FOLDER/clean and FOLDER/noisy, ready for `unhiss enhance` and `unhiss evaluate`.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import soundfile
from scipy.signal import fftconvolve

from training.corpus import FULL_RATE, RATE, Corpus, pack
from training.corpus.decoding import resampled
from training.corpus.packs import Audio

SNRS_DB = (-5, 0, 5, 10, 15, 20)
_ROOM_EVERY = 3  # rounds of `SNRS_DB`
_BABBLE_EVERY = 7  # mixtures
_BABBLERS = 8


class Mixture(NamedTuple):
    """The speech, in its room if it has one, is at a level of 1."""

    speech: Audio
    noise: Audio
    snr_db: int
    in_room: bool


def mixtures(
    speech: Corpus, noise: Corpus, count: int, size: int, seed: int, rooms: Corpus | None = None
) -> Iterator[Mixture]:
    """Mixtures of `size` samples and one talker each, which go through `SNRS_DB` in turn."""
    rng = np.random.default_rng(seed)
    for n in range(count):
        turn, step = divmod(n, len(SNRS_DB))
        voice = _talker(speech, rng, size)
        in_room = rooms is not None and turn % _ROOM_EVERY == 1
        if rooms and in_room:
            voice = fftconvolve(voice, rooms.clip(rng, 60 * rooms.rate))[:size]
        if speech.groups > _BABBLERS and n % _BABBLE_EVERY == _BABBLE_EVERY - 1:
            others = [_talker(speech, rng, 2 * size)[size:] for _ in range(_BABBLERS)]
            background = np.sum([_unit(other) for other in others], axis=0)
        else:
            background = _background(noise, rng, size)
        snr_db = SNRS_DB[step]
        yield Mixture(_unit(voice), _unit(background) * 10 ** (-snr_db / 20), snr_db, in_room)


def _talker(speech: Corpus, rng: np.random.Generator, size: int) -> Audio:
    clips, parts = speech.clips(rng, 60 * speech.rate), list[Audio]()
    while sum(map(len, parts)) < size:
        pause = min(int(rng.uniform(0.05, 0.5) * speech.rate), size // 8)
        parts.append(np.pad(_unit(next(clips)), (pause, 0)))
    return np.concatenate(parts)[:size]


def _background(noise: Corpus, rng: np.random.Generator, size: int) -> Audio:
    clips, parts = noise.clips(rng, size), list[Audio]()
    while sum(map(len, parts)) < size:
        parts.append(next(clips))
    return np.concatenate(parts)[:size]


def _unit(audio: Audio) -> Audio:
    return np.asarray(audio / (audio.std() + 1e-12), np.float32)


def _corpora(split: Path, rate: int) -> tuple[Corpus, Corpus, Corpus | None]:
    """Speech, noise and any rooms: full-band if `rate` needs that and the split has it."""
    for packed in (FULL_RATE, RATE) if rate > RATE else (RATE,):
        stems = (split / f"{kind}-{packed}" for kind in ("speech", "noise", "rooms"))
        speech, noise, rooms = (
            Corpus(s) if s.with_suffix(".json").exists() else None for s in stems
        )
        if speech and noise:
            if packed < min(rate, FULL_RATE):
                click.echo("The speech or the noise is not full-band: both end at 8 kHz.", err=True)
            return speech, noise, rooms
    raise click.UsageError(f"{split} has no packs of speech and noise; give a split of a corpus")


@click.command(help=__doc__)
@click.argument("source", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("noise", type=click.Path(exists=True, path_type=Path), required=False)
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path))
@click.option("--count", default=120, show_default=True)
@click.option("--seconds", default=5.0, type=click.FloatRange(1), show_default=True)
@click.option("--rate", default=RATE, type=click.IntRange(8000), show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(
    source: Path, noise: Path | None, output: Path, count: int, seconds: float, rate: int, seed: int
) -> None:
    with tempfile.TemporaryDirectory() as work:
        if noise:
            pack(source, "speech", Path(work))
            pack(noise, "noise", Path(work))
        speech, noises, rooms = _corpora(Path(work) if noise else source, rate)
        size = int(seconds * speech.rate)
        for n, mixture in enumerate(mixtures(speech, noises, count, size, seed, rooms)):
            # The SNR is set again, since a lower rate leaves part of each signal out.
            voice, background = (_unit(resampled(x, speech.rate, rate)) for x in mixture[:2])
            pair = np.array([voice, voice + background * 10 ** (-mixture.snr_db / 20)])
            pair *= min(0.05, 0.9 / np.abs(pair).max())
            name = f"{n:04}{'-room' if mixture.in_room else ''}_{mixture.snr_db}dB.flac"
            for part, audio in zip(("clean", "noisy"), pair, strict=True):
                (output / part).mkdir(parents=True, exist_ok=True)
                soundfile.write(output / part / name, audio, rate)


if __name__ == "__main__":
    main()
