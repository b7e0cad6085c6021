"""The stage after (14): it adds to each low bin a complex-weighted sum of its neighbours.

A real gain keeps the noisy phase, and the noise between harmonics. This mends some of both.
"""

from __future__ import annotations

import numpy as np

from unhiss.framing import Framing
from unhiss.kernels.matrix import Dense, apply, product
from unhiss.native import Floats, Ints, State, floats, inline, kernel
from unhiss.native.primitives import LANES, WIDE, load, load_wide, store
from unhiss.prior.learned.layers import rectified
from unhiss.prior.learned.patches import TERMS, Patches, filter_groups, gather, new_patches
from unhiss.prior.learned.shape import CAUSAL_PATCH, FILTER_BINS
from unhiss.prior.learned.trunk import Trunk
from unhiss.prior.learned.weights import FilterWeights, Weights
from unhiss.stage.chain import Stage
from unhiss.stage.frame import Frame

_LEAST_FILL = 0.85  # of the transform by the window. It was not trained on more padding


class ComplexFilter(State):
    weights: FilterWeights
    trunk: Trunk
    groups: Ints
    patches: Patches
    # Each layer holds its own input, with a column for each bin.
    embed: Dense
    hidden: Dense
    gate: Dense
    taps: Dense
    shared: Floats  # the taps that all channels get: each one's own, weighted by its power


def filter_stages(network: Weights, framing: Framing, channels: int, trunk: Trunk) -> list[Stage]:
    if not network.is_filtered or framing.length < _LEAST_FILL * framing.size:
        return []
    weights, patches = network.filter, new_patches(framing, CAUSAL_PATCH, channels)
    bias, first, second = (floats(weights.position) for _ in range(3))
    state = ComplexFilter(
        weights=weights,
        trunk=trunk,
        groups=filter_groups(framing),
        patches=patches,
        embed=product(patches.inputs.reshape(-1, FILTER_BINS), bias),
        hidden=product(first, weights.hidden_bias),
        gate=product(patches.inputs.reshape(-1, FILTER_BINS), floats(np.ones(bias.shape))),
        taps=product(second, weights.taps_bias),
        shared=floats(TERMS),
    )
    return [Stage(refine, state)]


@inline
def _filter(state: ComplexFilter, frame: Frame, channel: int) -> None:
    for k in range(0, FILTER_BINS, WIDE):
        at, gain = 2 * channel * frame.gap + k, load_wide(frame.gain, k)
        real = gain * load_wide(frame.spectrum, at)
        imaginary = gain * load_wide(frame.spectrum, at + frame.gap)
        for tap in range(k, TERMS, 2 * FILTER_BINS):
            taps, terms = state.shared[tap:], state.patches.terms[channel * TERMS + tap :]
            a, b = load_wide(taps, 0), load_wide(taps, FILTER_BINS)
            c, d = load_wide(terms, 0), load_wide(terms, FILTER_BINS)
            real, imaginary = real + a * c - b * d, imaginary + a * d + b * c
        store(frame.output, at, real)
        store(frame.output, at + frame.gap, imaginary)


@kernel
def refine(state: ComplexFilter, frame: Frame) -> None:
    weights, work, width = state.weights, state.trunk.first, state.embed.rows
    apply(weights.context, state.trunk.groups, work)
    for block in range(FILTER_BINS // LANES):
        context = work[state.groups[block] * width :]
        for row in range(width):
            at = row * FILTER_BINS + block * LANES
            store(state.embed.bias, at, load(weights.position, at) + context[row])
    for channel in range(frame.channels):
        gather(state.patches, frame, channel)
        rectified(state.embed, weights.embed, state.hidden.weights)
        rectified(state.hidden, weights.hidden, state.taps.weights)
        apply(state.gate, weights.gate, work)
        for i in range(width * FILTER_BINS):
            state.taps.weights[i] *= work[i]
        apply(state.taps, weights.taps, work)
        for k in range(0, FILTER_BINS, WIDE):
            spectrum = frame.spectrum[2 * channel * frame.gap + k :]
            a, b = load_wide(spectrum, 0), load_wide(spectrum, frame.gap)
            share = (a * a + b * b) / (np.float32(frame.channels) * load_wide(frame.power, k))
            earlier = 1.0 if channel else 0.0
            for at in range(k, TERMS, FILTER_BINS):
                mean = earlier * load_wide(state.shared, at) + share * load_wide(work, at)
                store(state.shared, at, mean)
    for channel in range(frame.channels):
        _filter(state, frame, channel)
    frame.written = FILTER_BINS
