"""Music that plays alone stays, and so does a bed on request. Noise is not taken for music."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.cases.bench import LEVEL, Bench, Verdict, spoken, under, with_pauses
from benchmarks.measuring import level_db
from training.corpus import RATE

_MOST_LOSS_DB, _LEAST_FALL_DB = 1.5, 15
_HISS_DB, _BED_DB = 35, 15
_JINGLE = 6 * RATE


def cases(bench: Bench) -> Iterator[Verdict]:
    pieces = [clip for _, clip in bench.pack("music") if len(clip) >= 2 * _JINGLE]
    rng = np.random.default_rng(0)
    talk = [[spoken(x, RATE, 3) for x in bench.sentences[n::50][:2]] for n in range(len(pieces))]
    jingles = [_faded(piece[:_JINGLE]) for piece in pieces]
    scenes = list(zip(talk, jingles, strict=True))
    losses, falls = np.transpose([_between(bench, rng, *scene) for scene in scenes])
    yield _at_most("A jingle between two sentences", losses)
    yield _at_least("The hiss beside it", falls, _LEAST_FALL_DB)
    losses = [_between(bench, rng, *scene, keep="voice")[0] for scene in scenes]
    yield Verdict('The jingle, with keep="voice"', _spread(losses))
    noises = [_faded(bench.noise(rng, _JINGLE)) for _ in talk]
    losses = [_between(bench, rng, *scene)[0] for scene in zip(talk, noises, strict=True)]
    yield Verdict("A place as loud, in the jingle's stead", _spread(losses))

    for name, lead in (("after 2 s of hiss", 2 * RATE), ("with no pause", 0)):
        losses, falls = np.transpose(
            [_bed(bench, rng, *scene, lead) for scene in zip(talk, pieces, strict=True)]
        )
        yield _at_most(f'A bed {name}, with keep="music"', losses)
        if lead:
            yield _at_least("That hiss", falls, _LEAST_FALL_DB)
    losses = [_bed(bench, rng, *each, 0, keep=None)[0] for each in zip(talk, pieces, strict=True)]
    yield Verdict("The bed between sentences, by default", _spread(losses))


def _faded(sound: Any) -> Any:
    edge = np.minimum(1, np.arange(len(sound)) / (0.05 * RATE))
    return sound * (LEVEL / sound.std()) * edge * np.linspace(8, 0, len(sound)).clip(0, 1)


def _between(bench: Bench, rng: Any, talk: Any, sound: Any, **options: Any) -> tuple[float, float]:
    """What `sound` loses between two sentences, and how far the hiss falls in the last pause."""
    clean, pauses = with_pauses([talk[0], sound, talk[1]], RATE, RATE)
    noisy = clean + under(_HISS_DB) * rng.standard_normal(len(clean))
    cleaned = bench.enhance(noisy, **options)
    spans = slice(pauses[0].stop, pauses[1].start), slice(pauses[2].start + RATE // 4, None)
    loss, fall = (level_db(noisy[span]) - level_db(cleaned[span]) for span in spans)
    return loss, fall


def _bed(bench: Bench, rng: Any, talk: Any, piece: Any, lead: int, keep: Any = "music") -> Any:
    """What a bed loses between the sentences, and how far the hiss falls before it starts."""
    voice, pauses = with_pauses(talk, RATE, 2 * RATE)
    bed = np.resize(piece, len(voice))
    clean = np.pad(voice + bed * (under(_BED_DB) / bed.std()), (lead, 0))
    noisy = clean + under(_HISS_DB) * rng.standard_normal(len(clean))
    cleaned = bench.enhance(noisy, keep=keep)
    alone = lead + np.r_[tuple(slice(p.start + RATE // 4, p.stop) for p in pauses)]
    before = slice(max(lead - RATE // 10, RATE // 10))
    fall = level_db(noisy[before]) - level_db(cleaned[before])
    return level_db(clean[alone]) - level_db(cleaned[alone]), fall


def _spread(losses: Any) -> str:
    least, middle, most = np.percentile(losses, [0, 50, 100])
    return f"{len(losses)} fall by {least:.1f} to {most:.1f} dB, median {middle:.1f}"


def _at_most(case: str, losses: Any) -> Verdict:
    over = int(np.sum(losses > _MOST_LOSS_DB))
    return Verdict(case, f"{_spread(losses)}; {over} over", f"{_MOST_LOSS_DB} dB", not over)


def _at_least(case: str, falls: Any, bar: float) -> Verdict:
    return Verdict(case, _spread(falls), f"{bar} dB", falls.min() >= bar)
