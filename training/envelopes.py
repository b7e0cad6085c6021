"""How well a signal follows the clean one's envelopes, band by band, as intelligibility needs.

It has the structure of STOI (Taal et al., 2011), on aligned signals. It is not that measure.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

_HZ = np.arange(257)[:, None] * 31.25
_EDGES = 150 * 2 ** ((np.arange(18) - 0.5) / 3)
_BANDS = torch.tensor((_HZ >= _EDGES[:-1]) & (_HZ < _EDGES[1:]), dtype=torch.float32)
_ACTIVE = 3e-4  # of the voice's mean power


def envelope_correlation(clean: Tensor, test: Tensor) -> Tensor:
    """Over third octaves and 384 ms stretches of speech, from (scenes, frames, 257) powers."""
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
