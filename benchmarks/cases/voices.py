"""Voices of every kind, and the tones of a telephone, must stay."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy.signal import fftconvolve, resample_poly

from benchmarks.cases.bench import LEVEL, Bench, Verdict, spoken, under, with_pauses
from benchmarks.measuring import level_db
from training.corpus import RATE
from unhiss.evaluation import pink_noise

_MOST_LOSS_DB = 3
_KEYPAD = [(row, column) for row in (697, 770, 852, 941) for column in (1209, 1336, 1477)]
_BEEPS_HZ = (440, 620, 850, 1000, 1400, 2000)
_LINE_NOISE_DB = 55


def cases(bench: Bench) -> Iterator[Verdict]:
    for speed, every in ((1.5, 8), (2, 8), (2.5, 2), (3, 8)):
        raised = (resample_poly(x[: 8 * RATE], 2, int(2 * speed)) for x in bench.sentences[::every])
        yield _kept(f"Sentences {speed} times as fast", _losses(bench, raised))
    made, real = list(bench.pack("made")), list(bench.pack("expressive"))
    for case, clips, name, allowed in (
        ("Vocoded raised voices", made, "raised", 0),
        ("Vocoded singers", made, "sung", 0),
        ("Vocoded whispers", made, "whispered", 0),
        ("Laughs", real, "Laugh", 0.1),
        ("Screams", real, "Scream", 0.25),
    ):
        chosen = (clip * 0.3 for group, clip in clips if name in group)
        yield _kept(case, _losses(bench, chosen), allowed)
    for depth in (12, 20, 28):
        yield _kept(f"A far talker, {depth} dB under a near one", _far_losses(bench, depth))
    keys = [
        with_pauses([_tone(key, seconds) for key in _KEYPAD], 0, int(seconds * RATE))[0]
        for seconds in (0.06, 0.1, 0.25)
    ]
    yield _kept("Keypad tones", _tone_losses(bench, keys))
    yield _kept("Beeps", _tone_losses(bench, [_tone([hz], 0.5) for hz in _BEEPS_HZ]))


def _kept(case: str, losses: Iterable[float], allowed: float = 0) -> Verdict:
    each = np.array(list(losses))
    lost = int(np.sum(each > _MOST_LOSS_DB))
    result = f"{lost} of {len(each)} lose over {_MOST_LOSS_DB} dB; at worst {each.max():.1f}"
    return Verdict(case, result, f"{allowed:.0%}", lost <= allowed * len(each))


def _losses(bench: Bench, clips: Iterable[Any]) -> Iterator[float]:
    return (level_db(clip) - level_db(bench.enhance(clip)) for clip in clips)


def _loss_after(bench: Bench, first: Any, second: Any) -> float:
    """What `second` loses when it follows `first` on a quiet line."""
    audio, (gap, end) = with_pauses([first, second], RATE // 4, int(0.4 * RATE))
    audio += under(_LINE_NOISE_DB) * pink_noise(len(audio), RATE, 0)
    span = slice(gap.stop, end.start)
    return level_db(audio[span]) - level_db(bench.enhance(audio)[span])


def _far_losses(bench: Bench, depth_db: float) -> Iterator[float]:
    rng, rooms = np.random.default_rng(0), bench.pack("rooms")
    sentences = [spoken(x, RATE, 3) for x in bench.sentences[::8]]
    for n, near in enumerate(sentences):
        far = sentences[n - len(sentences) // 2]
        far = fftconvolve(far, rooms.clip(rng, 60 * RATE))[: len(far)]
        yield _loss_after(bench, near, far * (under(depth_db) / far.std()))


def _tone(frequencies: Iterable[int], seconds: float) -> Any:
    time = np.arange(int(seconds * RATE)) / RATE
    edges = np.clip(np.minimum(time, seconds - time) / 0.003, 0, 1)
    return LEVEL * edges * np.sum([np.sin(2 * np.pi * hz * time) for hz in frequencies], axis=0)


def _tone_losses(bench: Bench, tones: list[Any]) -> Iterator[float]:
    """Each tone before anyone has spoken, and after a sentence."""
    for n, tone in enumerate(tones):
        yield _loss_after(bench, np.zeros(0), tone)
        yield _loss_after(bench, spoken(bench.sentences[20 * n], RATE, 3), tone)
