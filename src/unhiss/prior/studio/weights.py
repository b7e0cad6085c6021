"""The stored weights, checked against the topology by running it on shapes alone."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from unhiss.kernels.matrix import BROAD
from unhiss.prior.learned.shape import ALL_BANDS, GROUPS
from unhiss.prior.learned.stored import Stored
from unhiss.prior.studio.features import KINDS
from unhiss.prior.studio.topology import PATCH, WIDTH, predict


class Weights:
    """`layers` holds each by its name. Every layer but an LSTM of one row takes `GROUPS` rows."""

    xp = np

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self._stored = Stored(arrays)
        self.layers: dict[str, Any] = {}
        self.carried: list[str] = []  # the LSTMs that run forward in time
        predict(self, np.zeros((1, 1, KINDS, ALL_BANDS)), np.zeros(1))
        self.filter = self._stored.filter_weights(WIDTH, PATCH)

    def constant(self, name: str, *shape: int) -> Any:
        return self.layers.setdefault(name, self._stored.array(name, *shape).astype(np.float32))

    def dense(self, name: str, x: Any, size: int, onto: Any = None, rectify: bool = False) -> Any:
        weight = self._stored.array(f"{name}.weight", size, x.shape[-1])
        bias = self._stored.array(f"{name}.bias", size)
        if spare := -size % BROAD:
            weight, bias = np.pad(weight, ((0, spare), (0, 0))), np.pad(bias, (0, spare))
        self.layers[name] = self._stored.dense(weight, bias, GROUPS)
        return np.zeros((*x.shape[:-1], size))

    def recur(self, name: str, x: Any, onto: Any, backward: bool = False) -> Any:
        self.layers[name] = self._stored.lstm(name, x[0, ..., 0].size, x.shape[-1])
        self.carried += [] if backward else [name]
        return onto

    def across(self, name: str, x: Any, size: int) -> Any:
        self.layers[name] = [
            self._stored.lstm(f"{name}.both", GROUPS, size, x.shape[-1], suffix)
            for suffix in ("", "_reverse")
        ]
        return x
