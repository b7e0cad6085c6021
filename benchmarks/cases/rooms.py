"""`dereverb` against DeepFilterNet 3. ESTOI's reference is the direct sound and 50 ms more."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pystoi
from scipy.signal import fftconvolve

from benchmarks import models
from benchmarks.cases.bench import LEVEL, Bench, Verdict, spoken, under
from benchmarks.tools import PEERS
from training.corpus import RATE
from unhiss.evaluation import si_sdr

_COUNT, _SNR_DB = 10, 25


def cases(bench: Bench) -> Iterator[Verdict]:
    rng = np.random.default_rng(0)
    voices = [np.pad(spoken(x, RATE, 6), (RATE // 4, RATE // 2)) for x in bench.sentences[::13]]
    real = [clip for _, clip in bench.pack("rooms") if 0.3 <= _decay_seconds(clip) <= 1.0]
    real = [real[n] for n in np.linspace(0, len(real) - 1, _COUNT).astype(int)]
    made = [_made(rng, seconds) for seconds in np.linspace(0.3, 1.0, _COUNT)]
    for name, responses in (("Recorded rooms", real), ("Synthetic rooms", made)):
        scores = [_scores(bench, rng, *scene) for scene in zip(voices, responses, strict=True)]
        noisy, kept, ours, theirs = np.mean(scores, axis=0)
        for n, judge in enumerate(("OVRL", "ESTOI")):
            result = f"{ours[n]:.3f}; input {noisy[n]:.3f}, without dereverb {kept[n]:.3f}"
            case = f"{name} of 0.3 to 1 s, {judge}"
            yield Verdict(case, result, f"{theirs[n]:.3f}", ours[n] > theirs[n])
    dry = [[si_sdr(x, bench.enhance(x, dereverb=on)) for on in (True, False)] for x in voices]
    with_it, without = np.mean(dry, axis=0)
    yield Verdict("Dry speech, SI-SDR", f"{with_it:.1f} dB; without dereverb {without:.1f}")


def _decay_seconds(response: Any) -> float:
    """The time to fall by 60 dB, from the fall between 10 and 30 dB."""
    left = np.cumsum(response[::-1].astype(float) ** 2)[::-1]
    return 3 * float(np.sum((left < 0.1 * left[0]) & (left > 1e-3 * left[0]))) / RATE


def _made(rng: np.random.Generator, seconds: float) -> Any:
    """Decaying noise with the power of the direct sound."""
    tail = rng.standard_normal(int(seconds * RATE)) * np.geomspace(1, 1e-3, int(seconds * RATE))
    return np.r_[1, np.zeros(RATE // 400), tail / np.linalg.norm(tail)]


def _scores(bench: Bench, rng: np.random.Generator, voice: Any, response: Any) -> list[Any]:
    wet, early = (fftconvolve(voice, h)[: len(voice)] for h in (response, response[: RATE // 20]))
    noisy = (wet * (LEVEL / wet.std()) + under(_SNR_DB) * bench.noise(rng, len(wet))).astype("f4")
    peer = PEERS["DeepFilterNet 3"](noisy, RATE)
    tests = (
        noisy,
        bench.enhance(noisy),
        bench.enhance(noisy, dereverb=True),
        peer.finish(peer.run()),
    )
    return [(models.dnsmos(x, RATE)[1], pystoi.stoi(early, x, RATE, extended=True)) for x in tests]
