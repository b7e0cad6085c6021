"""Between a frame's bins and the network's bands."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from unhiss.framing import Framing
from unhiss.native import Floats, Ints, State, floats, kernel
from unhiss.native.primitives import LANES, load, splat, store, transpose
from unhiss.prior.learned.shape import BAND_HZ, BANDS


class BandFilters(State):
    first_bins: Ints
    starts: Ints  # of each band's weights, which are padded to whole vectors
    weights: Floats


def band_matrix(framing: Framing) -> Any:
    """Triangular means, as (bands, bins). A band above the Nyquist frequency is empty."""
    widths = np.r_[np.gradient(BAND_HZ[:BANDS]), np.gradient(BAND_HZ[BANDS:])]
    reach = np.maximum(widths, framing.frequencies[1])[:, None]
    weights = np.maximum(1 - np.abs(framing.frequencies - BAND_HZ[:, None]) / reach, 0)
    weights[(weights < 1e-6) | (BAND_HZ[:, None] > framing.rate / 2 + 1)] = 0
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)


@lru_cache(maxsize=64)
def band_filters(framing: Framing) -> BandFilters:
    matrix = band_matrix(framing)
    first_bins, counts = (matrix > 0).argmax(axis=1), (matrix > 0).sum(axis=1)
    counts += -counts % LANES
    padded = np.pad(matrix, ((0, 0), (0, LANES)))
    rows = [row[k : k + n] for row, k, n in zip(padded, first_bins, counts, strict=True)]
    return BandFilters(
        first_bins=first_bins.astype(np.int32),
        starts=np.r_[0, counts.cumsum()].astype(np.int32),
        weights=floats(np.concatenate(rows)),
    )


@kernel
def band_means(filters: BandFilters, bins: Floats, means: Floats, count: int, tile: Floats) -> None:
    """The first `count` bands' means of `bins`. `tile` is room for 8 × 8 values."""
    for block in range(0, count, LANES):
        for row in range(LANES):
            start, stop = filters.starts[block + row], filters.starts[block + row + 1]
            values, sums = bins[filters.first_bins[block + row] - start :], splat(0.0)
            for i in range(start, stop, LANES):
                sums += load(filters.weights, i) * load(values, i)
            store(tile, row * LANES, sums)
        transpose(tile, LANES, tile, LANES)
        sums = splat(0.0)
        for row in range(LANES):
            sums += load(tile, row * LANES)
        store(means, block, sums)


@lru_cache(maxsize=64)
def neighbours(framing: Framing) -> tuple[Ints, Floats]:
    """For each bin, the band below it and the fraction of the way to the next."""
    position = np.interp(framing.frequencies, BAND_HZ, np.arange(len(BAND_HZ)))
    below = np.minimum(position.astype(np.int32), len(BAND_HZ) - 2)
    return below, floats(position - below)
