"""`speech_probability` must tell speech from pauses about as well as Silero does."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.ndimage import binary_closing
from scipy.stats import rankdata

import unhiss
from benchmarks.cases.bench import Bench, Verdict, spoken, under, with_pauses
from benchmarks.models import SILERO_HOP, silero
from training.corpus import RATE
from unhiss.evaluation import pink_noise

_SNRS_DB = (0, 5, 10, 20)
_QUIET_DEPTHS_DB = (30, 40, 50, 60)
_MOST_SHORTFALL, _LEAST_QUIET_SHARE = 0.02, 0.99
_GAP_FRAMES = 7  # a gap under 0.2 s is part of the speech


def cases(bench: Bench) -> Iterator[Verdict]:
    sentences = [spoken(x, RATE, 4) for x in bench.sentences[1::4]]
    rng, frames = np.random.default_rng(0), []
    for n in range(0, len(sentences), 2):
        speech, _ = with_pauses(sentences[n : n + 2], RATE, 2 * RATE)
        noisy = speech + under(_SNRS_DB[n // 2 % len(_SNRS_DB)]) * bench.noise(rng, len(speech))
        theirs = silero(noisy)
        centres = (np.arange(len(theirs)) + 0.5) * SILERO_HOP
        frames.append([_is_speech(speech), _probability(bench, noisy, centres), theirs])
    truth, *detectors = np.concatenate(frames, axis=1)
    ours, theirs = (_area(truth > 0, detector) for detector in detectors)
    yield Verdict(
        "Speech probability, area under the ROC curve",
        f"{ours:.3f}; Silero {theirs:.3f}",
        f"within {_MOST_SHORTFALL}",
        ours >= theirs - _MOST_SHORTFALL,
    )
    shares = [_quiet_share(bench, sentences[n::8], db) for n, db in enumerate(_QUIET_DEPTHS_DB)]
    yield Verdict(
        "Speech probability in quiet pauses",
        "under 0.5 for " + ", ".join(f"{share:.1%}" for share in shares),
        f"{_LEAST_QUIET_SHARE:.0%} with noise {', '.join(map(str, _QUIET_DEPTHS_DB))} dB under",
        min(shares) >= _LEAST_QUIET_SHARE,
    )


def _quiet_share(bench: Bench, sentences: list[Any], depth_db: float) -> float:
    speech, pauses = with_pauses(sentences, RATE // 2, 2 * RATE)
    noisy = speech + under(depth_db) * pink_noise(len(speech), RATE, 0)
    inside = [np.arange(p.start + RATE // 5, p.stop - RATE // 20, RATE // 100) for p in pauses]
    return float(np.mean(_probability(bench, noisy, np.concatenate(inside)) < 0.5))


def _probability(bench: Bench, audio: Any, samples: Any) -> Any:
    analysis = unhiss.analyze(audio.astype(np.float32), RATE, **bench.options)
    return np.interp(samples / RATE, analysis.times, analysis.speech_probability)


def _is_speech(clean: Any) -> Any:
    """Silero's frames that lie within 30 dB of the loud ones, and short gaps between them."""
    power = np.square(clean[: len(clean) // SILERO_HOP * SILERO_HOP]).reshape(-1, SILERO_HOP).sum(1)
    return binary_closing(power > np.percentile(power, 95) / 1000, np.ones(_GAP_FRAMES))


def _area(truth: Any, scores: Any) -> float:
    """The chance that a frame of speech outranks a frame of pause."""
    return float((rankdata(scores)[truth].mean() - (truth.sum() + 1) / 2) / np.sum(~truth))
