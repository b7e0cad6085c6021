"""Fits the prior (12) to clean speech, as in section IV-C of the paper."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from unhiss.errors import InputError
from unhiss.framing import Framing, framing_for, periodograms
from unhiss.prior.fitted import FittedPrior, level_band
from unhiss.settings import MAX_RATE, check_format

_RANGE_DB = 60.0  # bins further under a recording's loudest are taken as absent speech
_LOWEST_HZ = 70.0  # of a voice
_STEP_HZ = 31.25
_LEAST_POINTS = 50  # for a frequency to be fitted


def speech_levels_db(audio: Any, rate: int) -> Any:
    """|S|² of mono speech in dB relative to its level, as (frames, bins); NaN where absent."""
    framing = framing_for(check_format(rate, 1)[0])
    samples = np.asarray(audio, np.float64).reshape(-1, 1)
    return np.concatenate([np.empty((0, framing.bins)), *_levels(lambda: [samples], framing)])


def _levels(blocks: Callable[[], Iterable[Any]], framing: Framing) -> Iterator[Any]:
    """Reads the recording twice, so that one of any length fits in memory."""
    first, count, to_level = level_band(framing)
    energy, frames, peak = 0.0, 0, 0.0
    for power in periodograms(_without_rumble(blocks(), framing.rate), framing):
        energy += power[..., first : first + count].sum()
        frames += int(power.any(axis=2).sum())
        peak = max(peak, power.max())
    if not np.isfinite(energy):
        raise InputError("it holds NaN or infinity")
    if not energy:
        return
    for power in periodograms(_without_rumble(blocks(), framing.rate), framing):
        present = np.where(power >= peak * 10 ** (-_RANGE_DB / 10), power, np.nan)
        yield 10 * np.log10(present.reshape(-1, framing.bins) / (to_level * energy / frames))


def _without_rumble(blocks: Iterable[Any], rate: int) -> Iterator[Any]:
    """DC offset and rumble are common in clean recordings, and would pass for likely speech."""
    from scipy.signal import butter, sosfilt, sosfilt_zi

    sections, state = butter(4, _LOWEST_HZ, "highpass", fs=rate, output="sos"), None
    for block in (block for block in blocks if len(block)):
        if state is None:
            state = sosfilt_zi(sections)[..., None] * block[0]
        filtered, state = sosfilt(sections, block, axis=0, zi=state)
        yield filtered


def _blocks(path: Path) -> Iterator[Any]:
    from unhiss.files import open_audio

    with open_audio(path) as source:
        yield from source.blocks()


def fit_prior(
    paths: Iterable[str | os.PathLike[str]], *, per_frequency: bool = True
) -> FittedPrior:
    """Fit μ and φ of the prior (12) to clean speech.

    Parameters
    ----------
    paths : iterable of paths
        Recordings at any mix of rates and levels. An hour is plenty.
    per_frequency : bool
        If false, one μ and one φ are fitted for all frequencies.

    Returns
    -------
    FittedPrior
        To pass as the option `prior`, or to `save`.

    Examples
    --------
    >>> from unhiss.sample import SAMPLE
    >>> fit_prior([SAMPLE], per_frequency=False).spread_db.shape
    (1,)
    """
    from unhiss.files import open_audio

    grid = np.arange(0, MAX_RATE / 2 + 1, _STEP_HZ)
    moments = np.zeros((3, len(grid)))
    for path in map(Path, paths):
        with open_audio(path) as source:
            rate = source.rate
        try:
            framing = framing_for(check_format(rate, 1)[0])
            own = np.zeros((3, framing.bins))
            for levels in _levels(lambda path=path: _blocks(path), framing):  # type: ignore[misc]
                own += np.isfinite(levels).sum(0), np.nansum(levels, 0), np.nansum(levels**2, 0)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        moments += [np.interp(grid, framing.frequencies, row, right=0) for row in own]
    if not per_frequency:
        grid, moments = grid[:1], moments.sum(axis=1, keepdims=True)
    fitted = moments[0] >= _LEAST_POINTS
    if not fitted.any():
        raise InputError("there is too little speech to fit a prior: give minutes of it, or more")
    mean, square = moments[1:, fitted] / moments[0, fitted]
    return FittedPrior(grid[fitted], mean, np.sqrt(np.maximum(square - mean**2, 0)))
