"""The small network that predicts the prior above 8 kHz, and the presence of speech."""

from __future__ import annotations

import numpy as np

from unhiss.kernels.maths import copy, exp, log, total
from unhiss.kernels.matrix import apply
from unhiss.native import Floats, State, floats, kernel
from unhiss.prior.learned.features import CENTRE, LEAST_POWER
from unhiss.prior.learned.layers import Memory, add_lstm, new_memory, rectified
from unhiss.prior.learned.shape import (
    ALL_BANDS,
    BANDS,
    FEATURE_SCALE,
    GROUP_BANDS,
    GROUPS,
    MEAN_SCALE,
    OUTPUTS,
    UPPER_BANDS,
)
from unhiss.prior.learned.trunk import Trunk
from unhiss.prior.learned.weights import UpperWeights, Weights
from unhiss.stage.chain import Stage
from unhiss.stage.frame import Frame


class Upper(State):
    weights: UpperWeights
    trunk: Trunk  # lends its work space
    memory: Memory
    hidden: Floats


def upper_stage(network: Weights, trunk: Trunk) -> Stage:
    weights = network.upper
    memory, hidden = new_memory(weights.memory), floats(weights.embed.outputs)
    return Stage(extend, Upper(weights=weights, trunk=trunk, memory=memory, hidden=hidden))


@kernel
def extend(state: Upper, frame: Frame) -> None:
    weights, features, outputs = state.weights, state.trunk.features, state.trunk.outputs
    first, second = state.trunk.first, state.trunk.second
    for band in range(BANDS):
        power = exp(features[band] * (1.0 / FEATURE_SCALE) - CENTRE)
        share = 1.0 / (1.0 + exp(-MEAN_SCALE * outputs[band]))
        second[band], second[BANDS + band] = power, power * share * share
    for group in range(2 * GROUPS):
        first[group] = total(second[group * GROUP_BANDS :], GROUP_BANDS)
    for group in range(2 * GROUPS):
        mean = first[group] / np.float32(GROUP_BANDS)
        first[group] = FEATURE_SCALE * (log(mean + LEAST_POWER) + CENTRE)
    for kind in range(2):
        seen = first[2 * GROUPS + kind * UPPER_BANDS :]
        copy(features[kind * ALL_BANDS + BANDS :], seen, UPPER_BANDS)
    rectified(weights.embed, first, state.hidden)
    add_lstm(weights.memory, state.memory, state.hidden, first)
    rectified(weights.head, state.hidden, first)

    odds = weights.presence[weights.head.outputs]
    for i in range(weights.head.outputs):
        odds += weights.presence[i] * first[i]
    frame.presence[0] = 1.0 / (1.0 + exp(-odds))
    apply(weights.output, first, second)
    for kind in range(OUTPUTS):
        copy(second[kind * UPPER_BANDS :], outputs[kind * ALL_BANDS + BANDS :], UPPER_BANDS)
