"""What a whole recording is like, from an even sample of its quarter seconds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from unhiss.foresight.steady import steady_noise
from unhiss.framing import Framing
from unhiss.prior.learned.features import feature_stage
from unhiss.prior.learned.shape import ALL_BANDS
from unhiss.prior.studio.features import BLOCK_FRAMES, Levels, levels
from unhiss.samples import full_scale
from unhiss.stage.chain import replay
from unhiss.stage.frame import POWER_FLOOR, SILENCE, new_frame

_MOST_BLOCKS, _LEAST_BLOCKS, _MOST_VALUES = 768, 32, 2 << 20
_VOICE_BINS = slice(5, 100)  # about 150 Hz to 3 kHz
_LEAST_COHERENCE, _LEAST_IF_FAINT = 0.3, 0.12
_FAINT = 0.35  # of the other channel's power


class Overview:
    """Reads all of `blocks`, whose samples must be usable."""

    def __init__(self, framing: Framing, channels: int, blocks: Iterable[Any]) -> None:
        self._framing, self._channels = framing, channels
        most = np.clip(_MOST_VALUES // (channels * framing.bins), _LEAST_BLOCKS, _MOST_BLOCKS)
        length, stride, count = BLOCK_FRAMES * framing.hop, 1, 0
        powers, products = list[Any](), list[Any]()
        for block in in_lengths(blocks, length):
            if (len(block) < length and powers) or not block.any():
                continue
            if count % stride == 0:
                power, product = self._moments(block)
                powers.append(power)
                products.append(product)
            if len(powers) > most:
                powers, products, stride = powers[::2], products[::2], 2 * stride
            count += 1
        self._powers = np.array(powers, np.float32).reshape(-1, channels, framing.bins)
        self._products = np.array(products)

    def lanes(self) -> list[range]:
        """The runs of neighbouring channels that hold the same talker."""
        cuts = [c for c in range(1, self._channels) if not self._shares_talker(c)]
        return [range(*pair) for pair in zip([0, *cuts], [*cuts, self._channels], strict=True)]

    def levels(self, lane: range) -> Levels:
        power = _audible(self._powers[:, lane.start : lane.stop].mean(axis=1))
        if not len(power):
            return Levels(np.full(ALL_BANDS, POWER_FLOOR), POWER_FLOOR)
        stage, features = feature_stage(self._framing)
        frame = new_frame(self._framing.bins)
        return levels(replay([stage], frame, {"power": power}, [features.power])[0])

    def steady_psd(self) -> Any:
        """(bins, channels) of the noise that never stops."""
        psd = np.zeros((self._framing.bins, self._channels))
        for channel in range(self._channels):
            if len(power := _audible(self._powers[:, channel])):
                psd[:, channel] = steady_noise(power)
        return psd

    def _moments(self, block: Any) -> tuple[Any, Any]:
        """Each channel's mean power, and its mean product with the next, over frames that abut."""
        channels = np.ascontiguousarray(block.reshape(len(block), -1).T, np.float64)
        channels = (channels - channels.mean(axis=1, keepdims=True)) / (
            full_scale(block.dtype) or 1
        )
        samples = np.zeros((len(channels), max(len(block), self._framing.length)), np.float32)
        samples[:, : len(block)] = channels
        spectra = np.ascontiguousarray(self._framing.transform(samples.T, every=2))
        voice, parts = spectra[..., _VOICE_BINS], spectra.view(np.float32)
        power = np.einsum("fck,fck->ck", parts, parts) / len(spectra)
        product = np.einsum("fck,fck->ck", voice[:, :-1], voice[:, 1:].conj()) / len(spectra)
        return power[:, 0::2] + power[:, 1::2], product

    def _shares_talker(self, channel: int) -> bool:
        """Whether it is coherent with the channel before where either stands out, as a voice does.

        Two microphones that each pick up a little of the other's talker are not.
        """
        if not len(self._powers):
            return False
        pair = self._powers[:, channel - 1 : channel + 1, _VOICE_BINS].astype(np.float64)
        both, product = pair.sum(axis=1), self._products[:, channel - 1]

        def coherence(weight: Any) -> tuple[float, bool]:
            shared = np.abs((weight * product).sum(axis=0)).sum()
            weak, strong = np.sort((weight[:, None] * pair).sum(axis=(0, 2)))
            return shared**2 / (weak * strong + POWER_FLOOR**2), weak < _FAINT * strong

        excess = 1 - 4 * np.median(both, axis=0) / (both + POWER_FLOOR)
        (loud, is_faint), (rest, _) = map(coherence, (np.maximum(excess, 1e-4) ** 2, excess < 0))
        # Noise half buries a voice that is panned away, but may itself be in both channels.
        return bool(loud >= (_LEAST_IF_FAINT if is_faint and loud > rest else _LEAST_COHERENCE))


def in_lengths(blocks: Iterable[Any], length: int) -> Iterator[Any]:
    """Copies of the samples in blocks of `length`, and then of the rest if there is any."""
    count = 0
    for block in blocks:
        while len(block):
            if not count:
                held = np.empty((length, *block.shape[1:]), block.dtype)
            part, block = block[: length - count], block[length - count :]
            held[count : count + len(part)] = part
            if not (count := (count + len(part)) % length):
                yield held
    if count:
        yield held[:count]


def _audible(power: Any) -> Any:
    return power[power.max(axis=1, initial=0) > SILENCE]
