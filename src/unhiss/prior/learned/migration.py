"""Brings a network of format 1 into format 2, with the same result up to 8 kHz.

Format 1 is today's trunk without the phase features, and in any width. Zeros fill the difference.
It has no complex filter, and borrows the shipped network's part above 8 kHz.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from unhiss.kernels.matrix import BROAD
from unhiss.prior.learned.shape import FEATURES, GROUPS, SEEN


def to_format_2(old: Mapping[str, Any], shipped: Mapping[str, Any]) -> dict[str, Any]:
    new = dict(old)

    def widen(size: int, *places: tuple[str, int, int]) -> None:
        """Round `size` up to whole vectors in each (name, axis, blocks along that axis)."""
        for name, axis, blocks in places:
            parts = np.split(new[name], blocks, axis=axis)
            padding = np.zeros((parts[0].ndim, 2), int)
            padding[axis, 1] = -size % BROAD
            new[name] = np.concatenate([np.pad(part, padding) for part in parts], axis=axis)

    def layer(name: str, blocks: int = 1) -> list[tuple[str, int, int]]:
        return [(f"{name}.weight", 0, blocks), (f"{name}.bias", 0, blocks)]

    width = len(old["embed.weight"])
    widen(width, ("embed.weight", 0, 1), ("position", 1, 1), ("head.weight", 1, 1))
    widen(len(old["head.weight"]), *layer("head"), ("output.weight", 1, 1))
    for name in ("mixer", "context"):
        widen(width, (f"{name}.squeeze.weight", 1, 1), *layer(f"{name}.expand"))
        widen(
            len(old[f"{name}.squeeze.weight"]),
            *layer(f"{name}.squeeze"),
            (f"{name}.gather.weight", 1, GROUPS),
            *layer(f"{name}.scatter", GROUPS),
            (f"{name}.expand.weight", 1, 1),
        )
    for name in ("early", "late"):
        for of in ("ih", "hh"):
            weight, bias = f"{name}.weight_{of}_l0", f"{name}.bias_{of}_l0"
            widen(width, (weight, 0, 4), (weight, 1, 1), (bias, 0, 4))
    new["embed.weight"] = np.pad(new["embed.weight"], ((0, 0), (0, (FEATURES - 2) * SEEN)))

    new |= {name: array for name, array in shipped.items() if name.startswith("upper.")}
    new |= {name: 0 * array for name, array in shipped.items() if name.startswith("filter.")}
    shape = len(new["filter.context.bias"]), len(new["embed.weight"])
    return new | {"filter.context.weight": np.zeros(shape, np.float32), "guarded": np.False_}
