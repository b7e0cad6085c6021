"""Cuts scenes into batches, with features from the engine's own kernels."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy import fft
from torch import Tensor

from training.corpus import RATE
from training.scenes import Composer, Scene
from unhiss.engine.frame import POWER_FLOOR, new_frame
from unhiss.engine.stages import replay
from unhiss.framing import Framing
from unhiss.noise.spp import spp_tracker
from unhiss.prior.features import BAND_HZ, feature_stage

CHUNK_FRAMES = 192
CHUNK_SAMPLES = CHUNK_FRAMES * 256
# How many chunks a scene lasts. Most are short, because a recording's start is the hardest part.
_LENGTHS = {1: 0.55, 2: 0.25, 4: 0.15, 8: 0.05}


class Batch(NamedTuple):
    """Time is the first axis of the spectral arrays. Rows are scenes, or their phases."""

    spectrum: Tensor
    features: Tensor
    log_snr: Tensor  # ln γ, by the tracked noise PSD
    speech: Tensor  # (scenes, samples), aligned with the frames' overlap-add
    noise_log_ratio: Tensor  # the true noise power over the tracked, in pairs of frames and bins
    is_clean: Tensor  # (scenes, 1)
    forget: Tensor  # per row: whether the network starts afresh


def spectra(samples: Any, framing: Framing) -> Any:
    """The engine's frames of `samples`, as (frames, phases, bins)."""
    padded = np.pad(samples, (framing.length - framing.hop, 0))
    frames = np.lib.stride_tricks.sliding_window_view(padded, framing.length)[:: framing.hop]
    windowed = frames * framing.windows[0].astype(np.float32)
    return fft.rfft(windowed).reshape(-1, framing.phases, framing.bins)


def front_end(power: Any, framing: Framing) -> list[Any]:
    """The tracked noise PSD and the features, for (frames, bins) of power."""
    frame = new_frame(framing.bins)
    stage, features = feature_stage(framing)
    return replay(
        [spp_tracker(framing), stage], frame, {"power": power}, [frame.noise_psd, features]
    )


def chunks(scene: Scene, framing: Framing) -> Iterator[tuple[Any, ...]]:
    """The fields of a `Batch` but the last, for one scene."""
    spectrum = spectra(scene.speech + scene.noise, framing)
    power = np.maximum(spectrum.real**2 + spectrum.imag**2, POWER_FLOOR)
    if scene.narrow:
        power[..., framing.frequencies > 4000] = POWER_FLOOR
    tracked = [front_end(power[:, phase], framing) for phase in range(framing.phases)]
    noise_psd, features = (np.stack(arrays, axis=1) for arrays in zip(*tracked, strict=True))
    noise_psd = np.maximum(noise_psd, POWER_FLOOR)  # it is 0 until the first sound
    if scene.narrow:
        absent = np.tile(BAND_HZ > 4001, 2)
        features[..., absent] = features[..., [BAND_HZ.size - 1, -1]].repeat(absent.sum() // 2, -1)
    noise = spectra(scene.noise, framing)[..., :-1]
    ratio = (noise.real**2 + noise.imag**2) / noise_psd[..., :-1]
    ratio = ratio[0::2] + ratio[1::2]
    ratio = np.log(np.clip(0.25 * (ratio[..., 0::2] + ratio[..., 1::2]), 1e-4, 1e4))
    log_snr = np.log(power / noise_psd)
    speech = np.pad(scene.speech, (framing.hop, 0))
    is_clean = np.array([[scene.is_clean]])
    for n in range(len(spectrum) // CHUNK_FRAMES):
        frames = slice(n * CHUNK_FRAMES, (n + 1) * CHUNK_FRAMES)
        samples = speech[None, n * CHUNK_SAMPLES : (n + 1) * CHUNK_SAMPLES]
        pairs = ratio[frames.start // 2 : frames.stop // 2]
        yield spectrum[frames], features[frames], log_snr[frames], samples, pairs, is_clean


def collate(rows: list[tuple[Any, ...]], forget: Any) -> Batch:
    fields = zip(*rows, strict=True)
    joined = (np.concatenate(f, axis=0 if f[0].ndim == 2 else 1) for f in fields)
    return Batch._make([*map(torch.from_numpy, joined), torch.tensor(forget)])


def batches(composer: Composer, rng: Generator, framing: Framing, rows: int) -> Iterator[Batch]:
    """An endless series. Each row goes on with its scene, so that the network's state carries."""
    assert framing.rate == RATE
    running: list[Iterator[Any]] = [iter(()) for _ in range(max(rows // framing.phases, 1))]
    while True:
        parts, forget = [], []
        for i, scene in enumerate(running):
            part = next(scene, None)
            # A few new scenes inherit the state, so that it is trained at every age.
            forget += [part is None and rng.random() < 0.85] * framing.phases
            if part is None:
                length = int(rng.choice(list(_LENGTHS), p=list(_LENGTHS.values())))
                running[i] = chunks(composer.scene(rng, length * CHUNK_SAMPLES), framing)
                part = next(running[i])
            parts.append(part)
        yield collate(parts, forget)
