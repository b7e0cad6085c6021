"""The network's trunk, which predicts the prior up to 8 kHz, one frame a call."""

from __future__ import annotations

from unhiss.kernels.matrix import apply
from unhiss.native import Floats, State, floats, inline, kernel
from unhiss.native.primitives import LANES, load, store
from unhiss.prior.learned.layers import Memory, add, add_lstm, new_memory, rectified
from unhiss.prior.learned.shape import (
    ALL_BANDS,
    CONTEXT,
    FEATURES,
    GROUP_BANDS,
    GROUPS,
    OUTPUTS,
    SEEN,
)
from unhiss.prior.learned.weights import AcrossBands, TrunkWeights, Weights
from unhiss.stage.chain import Stage
from unhiss.stage.frame import Frame


class Trunk(State):
    weights: TrunkWeights
    features: Floats
    outputs: Floats  # `OUTPUTS` rows of `ALL_BANDS`
    early: Memory
    whole: Memory
    late: Memory
    groups: Floats  # each group's state
    summary: Floats
    first: Floats
    second: Floats


def trunk_stage(network: Weights, features: Floats) -> tuple[Stage, Trunk]:
    weights = network.trunk
    state = Trunk(
        weights=weights,
        features=features,
        outputs=floats(OUTPUTS * ALL_BANDS),
        early=new_memory(weights.early),
        whole=new_memory(weights.whole),
        late=new_memory(weights.late),
        groups=floats(GROUPS * weights.embed.outputs),
        summary=floats(weights.context.gather.outputs),
        first=floats(network.widest),
        second=floats(network.widest),
    )
    return Stage(predict, state), state


@inline
def _inward(state: Trunk, block: AcrossBands) -> None:
    apply(block.squeeze, state.groups, state.first)
    rectified(block.gather, state.first, state.summary)


@inline
def _add_outward(state: Trunk, block: AcrossBands) -> None:
    apply(block.scatter, state.summary, state.first)
    apply(block.expand, state.first, state.second)
    add(state.second, state.groups, GROUPS * block.expand.outputs)


@kernel
def predict(state: Trunk, frame: Frame) -> None:
    weights, groups, first = state.weights, state.groups, state.first
    for kind in range(FEATURES):
        for group in range(GROUPS):
            values = state.features[kind * ALL_BANDS + group * GROUP_BANDS - CONTEXT :]
            for i in range(0, SEEN, LANES):
                store(first, (group * FEATURES + kind) * SEEN + i, load(values, i))
        for i in range(CONTEXT):  # beyond the lowest and the highest band, a group sees zeros
            first[kind * SEEN + i] = first[((GROUPS - 1) * FEATURES + kind + 1) * SEEN - 1 - i] = (
                0.0
            )
    rectified(weights.embed, first, groups)
    _inward(state, weights.mixer)
    _add_outward(state, weights.mixer)
    add_lstm(weights.early, state.early, groups, first)
    _inward(state, weights.context)
    add_lstm(weights.whole, state.whole, state.summary, first)
    _add_outward(state, weights.context)
    add_lstm(weights.late, state.late, groups, first)
    rectified(weights.head, groups, first)
    apply(weights.output, first, state.second)
    for group in range(GROUPS):
        for kind in range(OUTPUTS):
            values = state.second[(group * OUTPUTS + kind) * GROUP_BANDS :]
            store(state.outputs, kind * ALL_BANDS + group * GROUP_BANDS, load(values, 0))
