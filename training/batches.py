"""Cuts scenes into batches, with features from the engine's own kernels."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy import fft, sparse
from torch import Tensor

from training.corpus import FULL_RATE, RATE
from training.scenes import Scene, scene
from training.voices import LABELS_HZ, Corpora
from unhiss.framing import Framing
from unhiss.noise.spp import spp_tracker
from unhiss.prior.learned.bands import band_matrix
from unhiss.prior.learned.features import feature_stage
from unhiss.prior.studio.features import BLOCK_FRAMES, Levels, levels, with_levels
from unhiss.stage.chain import replay
from unhiss.stage.frame import POWER_FLOOR, new_frame

CHUNK_FRAMES = 128
LOW_BINS = 257
UPPER_BINS = slice(
    LOW_BINS, None, 4
)  # neighbours there teach nearly the same, so most are left out
# How many chunks a scene lasts, up to 33 s. The network's state carries from each to the next.
_LENGTHS = {2: 0.5, 3: 0.25, 4: 0.15, 8: 0.08, 16: 0.02}
_FULL_BAND_EVERY = 4  # rows


class Batch(NamedTuple):
    """Arrays are (frames, rows, ...). A row is a scene, or one phase of it."""

    features: Tensor
    noisy: Tensor  # the spectrum up to 8 kHz
    clean: Tensor
    log_snr: Tensor  # ln γ, by the tracked noise PSD
    # The same three above 8 kHz, for the first rows, which are at the full rate.
    upper_noisy: Tensor
    upper_clean: Tensor
    upper_log_snr: Tensor
    noise_log_ratio: Tensor  # the true noise power over the tracked, in pairs of frames and bands
    active: Tensor
    music: Tensor  # its share of the power
    dereverb: Tensor  # 1 where the late reverberation counts as noise
    forget: Tensor  # per row: whether the network starts afresh


def full_band(framing: Framing) -> Framing:
    """The same frames and bins, at three times the rate."""
    return Framing(3 * framing.rate, 3 * framing.hop, framing.phases)


def spectra(samples: Any, framing: Framing) -> Any:
    """The engine's frames of `samples`, as (frames, phases, bins), scaled as at the low rate."""
    scale = np.float32(np.sqrt((LOW_BINS - 1) / (framing.bins - 1)))
    spectrum = framing.transform(
        np.pad(samples * scale, (framing.length - framing.hop, 0)), fft.rfft
    )
    spectrum = spectrum[: len(spectrum) // framing.phases * framing.phases]
    return spectrum.reshape(-1, framing.phases, framing.bins)


def planar(spectrum: Any, gap: int) -> Any:
    """(frames, bins) as rows in the layout of `Frame.spectrum`."""
    rows = np.zeros((len(spectrum), 2, gap), np.float32)
    rows[:, 0, : spectrum.shape[1]], rows[:, 1, : spectrum.shape[1]] = spectrum.real, spectrum.imag
    return rows.reshape(len(spectrum), -1)


def _front_end(spectrum: Any, power: Any, framing: Framing, scene: Scene) -> list[Any]:
    """The tracked noise PSD by bin and by band, and the features."""
    frame = new_frame(framing.bins)
    stage, features = feature_stage(framing)
    inputs = {"power": power, "spectrum": planar(spectrum[:, :LOW_BINS], frame.gap)}
    outputs = [frame.noise_psd, features.noise, features.values, features.power]
    *noise, values, bands = replay([spp_tracker(framing), stage], frame, inputs, outputs)
    floor, loud = levels(bands.reshape(-1, BLOCK_FRAMES, bands.shape[1]).mean(axis=1))
    floor, loud = floor * scene.elsewhere[0], loud * scene.elsewhere[1]
    return [*noise, with_levels(values, bands, Levels(floor, loud))]


@cache
def _band_pairs(framing: Framing) -> Any:
    matrix = band_matrix(framing)
    return sparse.csr_array((matrix[0::2] + matrix[1::2]).astype(np.float32))


def _power(spectrum: Any) -> Any:
    return np.square(np.abs(spectrum))


def chunks(scene: Scene, framing: Framing, frames: int = CHUNK_FRAMES) -> Iterator[tuple[Any, ...]]:
    """The fields of a `Batch` but the last, for one scene."""
    clean, noise = spectra(scene.speech, framing), spectra(scene.noise, framing)
    count = len(clean) // frames * frames
    clean, noise = clean[:count], noise[:count]
    # A scene is made at 16 or 48 kHz, and may be framed as if it were a little slower.
    made_at = RATE if framing.bins == LOW_BINS else FULL_RATE
    absent = framing.frequencies * made_at / framing.rate > scene.nyquist_hz
    clean[..., absent] = noise[..., absent] = 0
    noisy = clean + noise
    power = np.maximum(_power(noisy), POWER_FLOOR)
    tracked = [_front_end(noisy[:, n], power[:, n], framing, scene) for n in range(framing.phases)]
    noise_psd, bands, features = (np.stack(each, axis=1) for each in zip(*tracked, strict=True))
    log_snr = np.log(power / np.maximum(noise_psd, POWER_FLOOR))  # it is 0 until the first sound

    noise = _power(noise)
    true = (_band_pairs(framing) @ (noise[0::2] + noise[1::2]).reshape(-1, framing.bins).T).T
    bands = bands[0::2] + bands[1::2]
    bands = bands[..., 0::2] + bands[..., 1::2]
    ratio = np.log(np.clip((true.reshape(bands.shape) + 1e-20) / (bands + 1e-20), 1e-3, 1e4))
    peaks = np.arange(count * framing.phases) * framing.hop * LABELS_HZ // made_at
    labels = scene.active, scene.music, np.full(1, scene.dereverb)
    fields = (
        features,
        *(each[..., :LOW_BINS] for each in (noisy, clean, log_snr)),
        *(each[..., UPPER_BINS] for each in (noisy, clean, log_snr)),
        ratio,
        *(each.take(peaks, mode="clip").astype(np.float32).reshape(count, -1) for each in labels),
    )
    yield from zip(*(np.split(field, count // frames) for field in fields), strict=True)


def collate(rows: list[tuple[Any, ...]], forget: Any) -> Batch:
    """Rows at the full rate must come first."""
    fields = ([part for part in field if part.size] or field for field in zip(*rows, strict=True))
    joined = (torch.from_numpy(np.concatenate(field, axis=1)) for field in fields)
    return Batch._make([*joined, torch.tensor(forget)])


def batches(
    corpora: Corpora, rng: Generator, framing: Framing, rows: int, is_studio: bool
) -> Iterator[Batch]:
    """An endless series. Each row goes on with its scene, so that the network's state carries."""
    running: list[Iterator[Any]] = [iter(()) for _ in range(max(rows // framing.phases, 1))]
    while True:
        parts, forget = [], []
        for i in range(len(running)):
            part = next(running[i], None)
            # A few new scenes inherit the state, so that it is trained at every age.
            forget += [part is None and rng.random() < 0.88] * framing.phases
            if part is None:
                is_full = i * _FULL_BAND_EVERY < len(running)
                own, rate = (full_band(framing), FULL_RATE) if is_full else (framing, RATE)
                length = int(rng.choice(list(_LENGTHS), p=list(_LENGTHS.values())))
                size = fft.next_fast_len(length * CHUNK_FRAMES * own.length // 2, real=True)
                running[i] = chunks(scene(rng, corpora, size, rate, is_studio), own)
                part = next(running[i])
            parts.append(part)
        yield collate(parts, forget)
