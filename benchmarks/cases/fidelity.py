"""Clean speech must pass unchanged, and an offset or leading zeros must not matter."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.cases.bench import LEVEL, Bench, Verdict, spoken, under
from benchmarks.measuring import band, level_db
from training.corpus import FULL_RATE, RATE
from unhiss.evaluation import si_sdr

_OCTAVES_HZ = (125, 250, 500, 1000, 2000, 4000, 8000)  # lower edges
_MOST_OCTAVE_DB, _LEAST_CHANGE_UNDER_DB = 0.5, 25
_MOST_SI_SDR_DB, _MOST_REDUCTION_DB = 0.5, 3
_RUMBLE_HZ = 60


def cases(bench: Bench) -> Iterator[Verdict]:
    yield from _clean(bench)
    rng, scenes = np.random.default_rng(0), []
    for sentence in bench.sentences[::16]:
        speech = np.pad(spoken(sentence, RATE, 3), (RATE, RATE // 4))
        scenes.append((speech, speech + under(10) * bench.noise(rng, len(speech))))
    plain = np.mean([_outcome(speech, noisy, bench.enhance(noisy)) for speech, noisy in scenes], 0)
    for times in (1, 10):
        outputs = [bench.enhance(noisy + times * LEVEL) for _, noisy in scenes]
        yield _unmoved(f"A DC offset of {times} times the speech", scenes, outputs, plain)
    for zeros in (100, 1000, RATE):
        outputs = [bench.enhance(np.pad(noisy, (zeros, 0)))[zeros:] for _, noisy in scenes]
        yield _unmoved(f"{zeros} zeros first", scenes, outputs, plain)


def _clean(bench: Bench) -> Iterator[Verdict]:
    pairs = [(x, bench.enhance(x, FULL_RATE)) for x in bench.studio]
    changes = np.array([_octaves_db(after) - _octaves_db(before) for before, after in pairs])
    worst = [max(octave, key=abs) for octave in changes.T]
    yield Verdict(
        "Clean studio speech, octaves from 125 Hz to 16 kHz",
        "at worst " + ", ".join(f"{change:+.1f}" for change in worst) + " dB",
        f"{_MOST_OCTAVE_DB} dB",
        np.abs(worst).max() <= _MOST_OCTAVE_DB,
    )
    whole, audible = (
        [level_db(x) - level_db(band(y - x, FULL_RATE, low)) for x, y in pairs] for low in (0, 100)
    )
    result = "{:.1f} dB under it at worst; median {:.1f}".format
    yield Verdict(
        "Clean studio speech, what changes",
        result(min(whole), np.median(whole)),
        f"{_LEAST_CHANGE_UNDER_DB} dB",
        min(whole) >= _LEAST_CHANGE_UNDER_DB,
    )
    yield Verdict("The same above 100 Hz", result(min(audible), np.median(audible)))


def _octaves_db(audio: Any) -> Any:
    power, hz = np.abs(np.fft.rfft(audio)) ** 2, np.fft.rfftfreq(len(audio), 1 / FULL_RATE)
    return 10 * np.log10([power[(low <= hz) & (hz < 2 * low)].sum() for low in _OCTAVES_HZ])


def _outcome(speech: Any, noisy: Any, output: Any) -> tuple[float, float]:
    """SI-SDR and the first second's reduction, whatever becomes of an offset itself."""
    speech, noisy, output = (band(x - x.mean(), RATE, _RUMBLE_HZ) for x in (speech, noisy, output))
    before_speech = slice(RATE * 9 // 10)
    return si_sdr(speech, output), level_db(noisy[before_speech]) - level_db(output[before_speech])


def _unmoved(case: str, scenes: list[Any], outputs: list[Any], plain: Any) -> Verdict:
    outcomes = [_outcome(s, noisy, out) for (s, noisy), out in zip(scenes, outputs, strict=True)]
    quality, reduction = np.mean(outcomes, axis=0) - plain
    return Verdict(
        case,
        f"SI-SDR {quality:+.1f} dB; first second's reduction {reduction:+.1f} from {plain[1]:.1f}",
        f"-{_MOST_SI_SDR_DB} dB; -{_MOST_REDUCTION_DB} dB",
        quality >= -_MOST_SI_SDR_DB and reduction >= -_MOST_REDUCTION_DB,
    )
