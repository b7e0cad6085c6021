"""Faint steady noise under a voice must go, in every pause."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.signal import resample_poly, welch

from benchmarks.cases.bench import Bench, Verdict, spoken, under, with_pauses
from training.corpus import FULL_RATE, RATE
from unhiss.evaluation import pink_noise

_DEPTHS_DB = (25, 30, 35, 40, 50)
_LEAST_FALL_DB = 20
_SETTLED_SECONDS = 2.0
_AFTER_SPEECH_SECONDS, _BEFORE_SPEECH_SECONDS = 0.2, 0.05


def _hiss(size: int, rate: int, seed: int) -> Any:
    return np.random.default_rng(seed).standard_normal(size)


def _hum(size: int, rate: int, seed: int) -> Any:
    """Mains at 50 or 60 Hz, with harmonics that fall by 6 dB an octave to the top of the band."""
    mains = (50, 60)[seed % 2]
    harmonics = np.arange(mains, 0.45 * rate, mains).astype(int)
    spectrum = np.zeros(rate // 2 + 1, complex)
    spectrum[harmonics] = np.exp(2j * np.pi * np.random.default_rng(seed).random(len(harmonics)))
    spectrum[harmonics] /= harmonics
    second = np.fft.irfft(spectrum)
    return np.resize(second / second.std(), size)


def cases(bench: Bench) -> Iterator[Verdict]:
    for rate in (FULL_RATE, RATE):
        voices = [spoken(resample_poly(x, rate, FULL_RATE), rate) for x in bench.studio]
        bands = {"below 8 kHz": (0, 8000)} | ({"above": (8000, rate)} if rate > RATE else {})
        for name, make in (("Hiss", _hiss), ("Pink noise", pink_noise), ("Hum", _hum)):
            falls = []
            for n, depth in enumerate(_DEPTHS_DB):
                speech, pauses = with_pauses(voices[n :: len(_DEPTHS_DB)], rate // 2, rate)
                noisy = speech + under(depth) * make(len(speech), rate, n)
                pair = np.array([noisy, bench.enhance(noisy, rate)])
                falls.append(_least_falls(pair, rate, pauses, list(bands.values())))
            for where, least in zip(bands, np.transpose(falls), strict=True):
                yield Verdict(
                    f"{name} at {rate // 1000} kHz, {where}",
                    "least fall " + ", ".join(f"{fall:.0f}" for fall in least) + " dB",
                    f"{_LEAST_FALL_DB} dB at {', '.join(map(str, _DEPTHS_DB))} dB under",
                    least.min() >= _LEAST_FALL_DB,
                )


def _least_falls(pair: Any, rate: int, pauses: list[slice], bands: list[tuple[int, int]]) -> Any:
    falls = []
    for pause in pauses:
        start = int(max(pause.start + _AFTER_SPEECH_SECONDS * rate, _SETTLED_SECONDS * rate))
        part = pair[:, start : pause.stop - int(_BEFORE_SPEECH_SECONDS * rate)]
        if part.shape[1] >= rate // 10:
            hz, psd = welch(part, rate, nperseg=rate // 20, detrend=False)
            powers = (psd[:, (low <= hz) & (hz < high)].sum(axis=1) for low, high in bands)
            falls.append([10 * np.log10(before / (after + 1e-30)) for before, after in powers])
    return np.min(falls, axis=0)
