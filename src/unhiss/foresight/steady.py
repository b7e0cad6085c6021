"""The noise that never stops, told from music by the quiet end of each bin's powers."""

from __future__ import annotations

from typing import Any

import numpy as np

_QUANTILE, _BIAS = 0.03, 2.5  # noise alone has this quantile at 0.44 of its mean
_LEAST_BLOCKS = 8  # with fewer, less of what is heard is taken to be steady
_LOW_BINS = slice(2, 128)
_PAUSE_MISMATCH = 0.65  # nepers between two blocks. Noise alone gives 0.52
_STEADY_RISE = 0.9  # nepers from that quantile to the median. Noise alone gives 0.78
_NEIGHBOURS = 15
_HIDDEN = 0.1


def steady_noise(powers: Any) -> Any:
    """Its PSD, from (blocks, bins) powers that are each the mean of eight frames."""
    logs = np.log(powers + 1e-30)
    ranked, rank = np.sort(logs, axis=0), int(_QUANTILE * len(logs))
    psd = np.exp(ranked[rank]) * _BIAS * min(len(logs) / _LEAST_BLOCKS, 1) ** 3
    if _has_pause(logs[:, _LOW_BINS], rank + 3):
        return psd
    # Where music never stops, a bin's least power is still the music's, and hides the noise.
    rise = ranked[len(logs) // 2] - ranked[rank]
    rise = np.convolve(np.pad(rise, _NEIGHBOURS // 2, "reflect"), np.ones(_NEIGHBOURS), "valid")
    return psd * np.interp(rise / _NEIGHBOURS, [_STEADY_RISE, 1.5 * _STEADY_RISE], [1, _HIDDEN])


def _has_pause(logs: Any, count: int) -> bool:
    """Whether two of the `count` quietest blocks are as alike as noise alone would make them."""
    quietest = logs[np.argsort(logs.mean(axis=1))[:count]]
    return bool((np.diff(quietest, axis=0).std(axis=1) < _PAUSE_MISMATCH).any())
