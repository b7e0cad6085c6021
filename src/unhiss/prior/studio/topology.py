"""The network's topology, written once: training runs it on torch, and unhiss on its kernels.

Arrays are (frames, rows, ...), where a row is one scene in training and there is just one in use.
The layers that `learned` has too bear the same names, so that training can start from its weights.
"""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

from unhiss.prior.learned.shape import (
    BANDS,
    CONTEXT,
    GROUP_BANDS,
    GROUPS,
    OUTPUTS,
    UPPER_BANDS,
    Patch,
)

PATCH = Patch(frames=5, ahead=2)
WIDTH = 64  # of each group's last state
_FIRST_WIDTH, _SQUEEZED, _SUMMARY, _UPPER_WIDTH = 48, 16, 128, 64


class Layers(Protocol):
    """Finds each layer's weights by its name. All layers work along the last axis."""

    @property
    def xp(self) -> Any:
        """numpy or torch."""

    def constant(self, name: str, *shape: int) -> Any: ...

    def dense(self, name: str, x: Any, size: int, onto: Any = None, rectify: bool = False) -> Any:
        """x·W + b, plus `onto`, which may lack the leading axes."""

    def recur(self, name: str, x: Any, onto: Any, backward: bool = False) -> Any:
        """`onto` plus the outputs of an LSTM that runs along the frames."""

    def across(self, name: str, x: Any, size: int) -> Any:
        """The outputs of two LSTMs, one up the groups and one down, side by side."""


class Prediction(NamedTuple):
    outputs: Any  # `OUTPUTS` rows of bands, as `learned` has them
    presence: Any  # the log odds of speech
    music: Any  # the log odds of music's share of the power
    groups: Any  # each group's state, for the complex filter


def predict(net: Layers, features: Any, dereverb: Any) -> Prediction:
    """`features` are (frames, rows, kinds, bands), and `dereverb` is 0 or 1 for each row."""
    xp, wish = net.xp, dereverb[:, None, None]
    seen = _seen_by_groups(xp, features)

    def both_ways(name: str, x: Any) -> Any:
        return net.recur(f"{name}_back", x, onto=net.recur(name, x, onto=x), backward=True)

    def inward(name: str, x: Any) -> Any:
        squeezed = net.dense(f"{name}.squeeze", x, _SQUEEZED).reshape(*x.shape[:2], -1)
        return net.dense(f"{name}.gather", squeezed, _SUMMARY, rectify=True)

    def outward(name: str, summary: Any, x: Any) -> Any:
        shares = net.dense(f"{name}.scatter", summary, GROUPS * _SQUEEZED)
        return net.dense(f"{name}.expand", shares.reshape(*x.shape[:3], -1), x.shape[3], onto=x)

    def place(name: str, size: int) -> Any:
        return net.constant(name, GROUPS, size) + wish * net.constant(f"{name}_dry", GROUPS, size)

    x = net.dense("embed", seen, _FIRST_WIDTH, onto=place("position", _FIRST_WIDTH), rectify=True)
    x = both_ways("early", outward("mixer", inward("mixer", x), x))
    summary = both_ways("whole", inward("context", x))
    x = outward("context", summary, x)
    x = net.recur("late", x, onto=x)

    more = WIDTH - _FIRST_WIDTH
    x = xp.concat([x, net.dense("again", seen, more, onto=place("again_position", more))], axis=3)
    x = net.dense("pitch.merge", net.across("pitch", x, WIDTH // 2), WIDTH, onto=x)
    x = net.recur("late_back", x, onto=x, backward=True)
    x = net.dense("shrink", net.dense("grow", x, 2 * WIDTH, rectify=True), WIDTH, onto=x)
    head = net.dense("head", x, 96, onto=net.dense("skip", seen, 96), rectify=True)
    low = net.dense("output", head, OUTPUTS * GROUP_BANDS)
    low = low.reshape(*x.shape[:3], OUTPUTS, -1).swapaxes(2, 3).reshape(*x.shape[:2], OUTPUTS, -1)

    lead = x.shape[:2]
    parts = summary, x[:, :, -1], x[:, :, -4], features[..., BANDS:].reshape(*lead, -1)
    y = net.dense("high.embed", xp.concat(parts, axis=2), _UPPER_WIDTH, rectify=True)
    y = net.dense("high.head", both_ways("high.memory", y), 2 * _UPPER_WIDTH, rectify=True)
    high = net.dense("high.output", y, OUTPUTS * UPPER_BANDS).reshape(*lead, OUTPUTS, -1)
    odds = net.dense("odds", net.dense("kinds", summary, 2 * _UPPER_WIDTH, y, rectify=True), 2)
    return Prediction(xp.concat([low, high], axis=3), odds[..., 0], odds[..., 1], x)


def _seen_by_groups(xp: Any, features: Any) -> Any:
    """(frames, rows, groups, kinds × bands): a group's own bands, and `CONTEXT` on each side."""
    edge = xp.zeros_like(features[..., :CONTEXT])
    halves = xp.concat([edge, features[..., :BANDS], edge], axis=3)
    halves = halves.reshape(*features.shape[:3], GROUPS + 1, -1).swapaxes(2, 3)
    seen = xp.concat([halves[:, :, :-1], halves[:, :, 1:]], axis=4)
    return seen.reshape(*features.shape[:2], GROUPS, -1)
