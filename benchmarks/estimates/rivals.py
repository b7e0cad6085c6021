"""Two usual ways to estimate an SNR with no reference. Each returns (speech_db, noise_db).

Both get two favours that unhiss does not. They are told the true share of time in which speech is
active, and their SNR is held to within 10 dB of the range under test, since both run off towards
100 dB where the pauses are nearly silent.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from benchmarks.estimates.mixtures import SNRS_DB
from benchmarks.measuring import level_db

_WADA_SNRS_DB, _GAMMA_SHAPE = np.arange(-20, 101, 2), 0.4


def wada(audio: Any, active_share: float) -> tuple[float, float]:
    """WADA-SNR, which reads the SNR from how widely the samples' magnitudes spread."""
    return _levels(audio, np.interp(_spread(audio), _wada_table(), _WADA_SNRS_DB), active_share)


def percentile(audio: Any, rate: int, active_share: float) -> tuple[float, float]:
    """The noise is the tenth percentile of the 32 ms frames' powers, and the rest is speech."""
    size = int(0.032 * rate)
    powers = np.square(audio[: len(audio) // size * size]).reshape(-1, size).mean(axis=1)
    snr_db = 10 * np.log10(powers.mean() / (np.percentile(powers, 10) + 1e-30) - 1)
    return _levels(audio, snr_db, active_share)


def _levels(audio: Any, whole_snr_db: float, active_share: float) -> tuple[float, float]:
    """From an SNR that counts the pauses in."""
    share_db = 10 * np.log10(active_share)
    snr_db = np.clip(whole_snr_db - share_db, SNRS_DB[0] - 10, SNRS_DB[-1] + 10)
    noise_db = level_db(audio) - 10 * np.log10(1 + 10 ** ((snr_db + share_db) / 10))
    return noise_db + snr_db, noise_db


def _spread(audio: Any) -> float:
    magnitudes = np.maximum(np.abs(audio), 1e-10)
    return float(np.log(magnitudes.mean()) - np.log(magnitudes).mean())


@cache
def _wada_table() -> Any:
    """The spread of Gamma-distributed speech in Gaussian noise at each SNR, by simulation."""
    rng = np.random.default_rng(0)
    speech, noise = rng.gamma(_GAMMA_SHAPE, size=400_000), rng.standard_normal(400_000)
    speech *= rng.choice([-1, 1], len(speech)) / np.sqrt(np.mean(speech**2))
    spreads = [_spread(speech * 10 ** (snr_db / 20) + noise) for snr_db in _WADA_SNRS_DB]
    return np.maximum.accumulate(spreads)
