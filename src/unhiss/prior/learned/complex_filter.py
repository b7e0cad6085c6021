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
from unhiss.prior.learned.shape import FILTER_BINS, Patch
from unhiss.prior.learned.stored import FilterWeights
from unhiss.stage.chain import Stage
from unhiss.stage.frame import Frame

_LEAST_FILL = 0.85  # of the transform by the window. It was not trained on more padding
_LEAST_POWER = 1e-35


class ComplexFilter(State):
    weights: FilterWeights
    states: Floats  # the trunk's, for each group
    groups: Ints
    patches: Patches
    # Each layer holds its own input, with a column for each bin.
    embed: Dense
    hidden: Dense
    gate: Dense
    taps: Dense
    work: Floats
    shared: Floats  # the taps that all channels get: each one's own, weighted by its power
    weight: Floats  # per bin: that power, summed over the channels so far
    added: Floats  # the result. For each channel, `FILTER_BINS` real parts and then imaginary ones


class Addition(State):
    added: Floats


def can_filter(framing: Framing) -> bool:
    return framing.length >= _LEAST_FILL * framing.size


def filter_stage(
    weights: FilterWeights, patch: Patch, framing: Framing, channels: int, states: Floats
) -> tuple[Stage, Floats]:
    """A stage, and where it leaves what is to be added to the frame `patch.ahead` frames ago."""
    patches = new_patches(framing, patch, channels)
    bias, first, second = (floats(weights.position) for _ in range(3))
    state = ComplexFilter(
        weights=weights,
        states=states,
        groups=filter_groups(framing),
        patches=patches,
        embed=product(patches.inputs.reshape(-1, FILTER_BINS), bias),
        hidden=product(first, weights.hidden_bias),
        gate=product(patches.inputs.reshape(-1, FILTER_BINS), floats(np.ones(bias.shape))),
        taps=product(second, weights.taps_bias),
        work=floats(max(bias.size, weights.taps_bias.size)),
        shared=floats(TERMS),
        weight=floats(FILTER_BINS),
        added=floats(2 * channels * FILTER_BINS),
    )
    return Stage(refine, state), state.added


def addition_stage(added: Floats) -> Stage:
    return Stage(add_to_estimate, Addition(added=added))


@inline
def _share_taps(state: ComplexFilter, channel: int) -> None:
    middle = 4 if state.patches.ahead else 1  # the tap of the bin itself
    own = state.patches.terms[channel * TERMS + 2 * middle * FILTER_BINS :]
    earlier = 1.0 if channel else 0.0
    for k in range(0, FILTER_BINS, WIDE):
        a, b = load_wide(own, k), load_wide(own, FILTER_BINS + k)
        power = a * a + b * b + _LEAST_POWER
        total = earlier * load_wide(state.weight, k) + power
        store(state.weight, k, total)
        share = power / total
        for at in range(k, TERMS, FILTER_BINS):
            before = earlier * (1.0 - share) * load_wide(state.shared, at)
            store(state.shared, at, before + share * load_wide(state.work, at))


@inline
def _filter(state: ComplexFilter, channel: int) -> None:
    for k in range(0, FILTER_BINS, WIDE):
        real = imaginary = 0.0 * load_wide(state.weight, k)
        for tap in range(k, TERMS, 2 * FILTER_BINS):
            taps, terms = state.shared[tap:], state.patches.terms[channel * TERMS + tap :]
            a, b = load_wide(taps, 0), load_wide(taps, FILTER_BINS)
            c, d = load_wide(terms, 0), load_wide(terms, FILTER_BINS)
            real, imaginary = real + a * c - b * d, imaginary + a * d + b * c
        store(state.added, 2 * channel * FILTER_BINS + k, real)
        store(state.added, (2 * channel + 1) * FILTER_BINS + k, imaginary)


@kernel
def refine(state: ComplexFilter, frame: Frame) -> None:
    weights, work, width = state.weights, state.work, state.embed.rows
    apply(weights.context, state.states, work)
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
        _share_taps(state, channel)
    for channel in range(frame.channels):
        _filter(state, channel)


@kernel
def add_to_estimate(state: Addition, frame: Frame) -> None:
    for row in range(2 * frame.channels):
        spectrum, output = frame.spectrum[row * frame.gap :], frame.output[row * frame.gap :]
        for k in range(FILTER_BINS):
            output[k] = frame.gain[k] * spectrum[k] + state.added[row * FILTER_BINS + k]
    frame.written = FILTER_BINS
