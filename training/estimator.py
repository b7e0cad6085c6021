"""From the network's outputs to a spectrum: through (14), and then the complex filter."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from training.batches import LOW_BINS, UPPER_BINS, Batch, full_band, planar
from training.network import ComplexFilter, Memory, Network
from training.studio import Studio
from unhiss.framing import Framing
from unhiss.gain.table import build
from unhiss.prior.learned.bands import neighbours
from unhiss.prior.learned.patches import patch_stage
from unhiss.prior.learned.shape import (
    ALL_BANDS,
    DESIGN,
    FEATURE_SCALE,
    FILTER_BINS,
    MEAN_SCALE,
    SPREADS,
    TAPS,
)
from unhiss.stage.chain import replay
from unhiss.stage.frame import new_frame


class Estimate(NamedTuple):
    spectrum: Tensor  # up to 8 kHz, with a last axis of real and imaginary parts
    upper_gain: Tensor
    mean: Tensor  # per band, of the prior
    log_correction: Tensor  # per band, of the tracked noise PSD
    presence: Tensor  # log odds
    music: Tensor | None


def estimate(
    network: Network | Studio,
    batch: Batch,
    framing: Framing,
    memory: Memory,
    filtered: int,
    plain_mask: bool = False,
) -> tuple[Estimate, Memory]:
    """The complex filter runs on `filtered` rows only, so that the gain must also stand alone."""
    (outputs, presence, music, groups), memory = network(batch, memory)
    mean, precision, offset, follow = outputs.float().unbind(2)
    # `follow` lets the corrected noise PSD rise to the band's power, as it must for a bang.
    correction = offset + torch.sigmoid(follow) * batch.features[:, :, 1] / FEATURE_SCALE
    bands = torch.stack([MEAN_SCALE * mean, torch.sigmoid(precision), correction])

    def gain(log_snr: Tensor, to_bins: Tensor) -> Tensor:
        rows = bands[:, :, : log_snr.shape[1]]
        mean, precision, correction = (rows @ to_bins.to(rows.device)).float()
        if plain_mask:
            return logsigmoid(mean).exp()
        root = torch.sigmoid((correction - log_snr).clamp(min=-30)).sqrt()
        return torch.exp(_Table.apply(precision, mean, root))

    low, upper = _to_bins(framing)
    low_gain = gain(batch.log_snr, low)
    spectrum = torch.view_as_real(batch.noisy) * low_gain[..., None]
    if filtered:
        contexts = network.filter.contexts(groups[:, :filtered], framing).unbind(1)
        rows = zip(batch.noisy.unbind(1), low_gain.detach().unbind(1), contexts, strict=False)
        # A row at a time, so that the work stays in the processor's cache.
        added = torch.stack([_added(network.filter, framing, *row) for row in rows], dim=1)
        rest = spectrum.shape[1] - added.shape[1]
        spectrum = spectrum + pad(added, (0, 0, 0, LOW_BINS - FILTER_BINS, 0, rest))
    upper_gain = gain(batch.upper_log_snr, upper[:, : batch.upper_log_snr.shape[2]])
    return Estimate(spectrum, upper_gain, bands[0], correction, presence.float(), music), memory


@cache
def _to_bins(framing: Framing) -> tuple[Tensor, Tensor]:
    below, beyond = neighbours(full_band(framing))
    matrix = np.zeros((ALL_BANDS, len(below)), np.float32)
    bins = np.arange(len(below))
    matrix[below, bins], matrix[below + 1, bins] = 1 - beyond, beyond
    return torch.tensor(matrix[:, :LOW_BINS]), torch.tensor(matrix[:, UPPER_BINS])


def _added(
    network: ComplexFilter, framing: Framing, noisy: Tensor, gain: Tensor, context: Tensor
) -> Tensor:
    """What the filter adds to one row. The patches are the engine's, and pass no gradient."""
    frame, frames = new_frame(LOW_BINS), len(noisy)
    frame.power[:] = 1
    (stage, patches), ahead = patch_stage(framing, network.patch), network.patch.ahead
    noisy, gain = (pad(each, (0, 0, 0, ahead)) for each in (noisy, gain))
    given = {"spectrum": planar(noisy.cpu().numpy(), frame.gap), "gain": gain.cpu().numpy()}
    recorded = replay([stage], frame, given, [patches.inputs, patches.terms])
    inputs, terms = (torch.from_numpy(each[ahead:]).to(gain.device) for each in recorded)
    inputs = inputs.view(frames, -1, FILTER_BINS).to(context.dtype).transpose(1, 2)
    taps = network(inputs.flatten(0, 1), context).view(frames, FILTER_BINS, -1)
    a, b = taps.transpose(1, 2).contiguous().float().view(frames, TAPS, 2, -1).unbind(2)
    c, d = terms.view(frames, TAPS, 2, -1).unbind(2)
    return torch.stack([(a * c - b * d).sum(dim=1), (a * d + b * c).sum(dim=1)], dim=2)


class _Table(torch.autograd.Function):
    """The engine's own table of (14), with the slopes of its interpolation as the gradient."""

    @staticmethod
    def forward(ctx: Any, precision: Tensor, mean: Tensor, root: Tensor) -> Tensor:
        _, _, precisions, centres, roots = DESIGN.axes
        # The network's precision runs from 0 to 1 over the whole of its axis.
        assert (precisions.start, precisions.stop) == (1 / SPREADS[1], 1 / SPREADS[0])
        starts = np.array([0, centres.start, roots.start], np.float32)
        scales = np.array([precisions.size - 1, centres.scale, roots.scale], np.float32)
        points = (t.detach().cpu().numpy().ravel() for t in (precision, mean, root))
        result = _trilinear(build(DESIGN)[0, 0], starts, scales, *points)
        value, *ctx.slopes = torch.from_numpy(result).to(mean.device).view(4, *mean.shape)
        return value

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
        return tuple(gradients[0] * slope for slope in ctx.slopes)


@numba.njit(inline="always")
def _cell(x: Any, start: Any, scale: Any, size: int) -> tuple[Any, Any]:
    position = min(max((x - start) * scale, np.float32(0)), np.float32(size - 1.001))
    return np.uint32(position), position - np.float32(np.int32(position))


@numba.njit(fastmath=True)
def _trilinear(table: Any, starts: Any, scales: Any, xs: Any, ys: Any, zs: Any) -> Any:
    """Rows: the value, and its slope along each axis. Past an edge the slope is the edge's."""
    result = np.empty((4, len(xs)), np.float32)
    for n in range(len(xs)):
        i, x = _cell(xs[n], starts[0], scales[0], table.shape[0])
        j, y = _cell(ys[n], starts[1], scales[1], table.shape[1])
        k, z = _cell(zs[n], starts[2], scales[2], table.shape[2])
        value = dx = dy = dz = np.float32(0)
        for side in range(2):
            a, b = table[i + side, j, k], table[i + side, j + 1, k]
            da, db = table[i + side, j, k + 1] - a, table[i + side, j + 1, k + 1] - b
            a, b = a + z * da, b + z * db
            share = x if side else np.float32(1) - x
            here = a + y * (b - a)
            value += share * here
            dx += here if side else -here
            dy += share * (b - a)
            dz += share * (da + y * (db - da))
        result[0, n], result[1, n] = value, dx * scales[0]
        result[2, n], result[3, n] = dy * scales[1], dz * scales[2]
    return result
