"""Errors in the envelopes of bands, which the ear follows more closely than single bins."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

_HZ = np.arange(257)[:, None] * 31.25
_EDGES = 150 * 2 ** ((np.arange(18) - 0.5) / 3)
_BANDS = torch.tensor((_EDGES[:-1] <= _HZ) & (_EDGES[1:] > _HZ), dtype=torch.float32)
_ACTIVE = 3e-4  # of the voice's mean power


def _even_in_pitch(count: int) -> Tensor:
    """Triangular means over bins, evenly spaced in mels."""
    position = np.log1p(_HZ / 700) / np.log1p(8000 / 700) * count
    weights = np.maximum(1 - np.abs(position - np.arange(1, count + 1)), 0)
    return torch.tensor(weights / weights.sum(axis=0), dtype=torch.float32)


_MELS = _even_in_pitch(40)


def band_error(clean: Tensor, test: Tensor, inaudible: Tensor) -> Tensor:
    """For each scene of (scenes, frames, 257) powers, the squared error of compressed band levels.

    It is a root mean square over frames, since a burst or a gap stands out more than its share.
    """
    x, y = ((p @ _MELS.to(p.device) + 10 * inaudible) ** 0.15 for p in (clean, test))
    return ((x - y).square().mean(dim=2).square().mean(dim=1) + 1e-10).sqrt()


def envelope_correlation(clean: Tensor, test: Tensor) -> Tensor:
    """Over third octaves and 384 ms of speech, as in STOI (Taal et al., 2011)."""
    active = (clean.mean(dim=2) > _ACTIVE).float().unfold(1, 24, 4)[:, :, None]
    count, bands = active.sum(dim=3, keepdim=True), _BANDS.to(clean.device)
    x, y = (((p @ bands) + 1e-5).sqrt().unfold(1, 24, 4) * active for p in (clean, test))
    x, y = ((e - e.sum(dim=3, keepdim=True) / (count + 1e-6)) * active for e in (x, y))
    # Both are 1 for a band that is rightly empty.
    product, sizes = (x * y).sum(dim=3) + 1e-4, _length(x) * _length(y)
    weight = (count * (count >= 8))[..., 0]
    return ((product / sizes * weight).mean(dim=2).sum() + 1e-3) / (weight.sum() + 1e-3)


def _length(x: Tensor) -> Tensor:
    return (x.square().sum(dim=3) + 1e-4).sqrt()
