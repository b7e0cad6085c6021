"""What travels from the stream that listens to the stream that cleans."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")
STEP_FRAMES = 48
LOW_BINS = 97  # those that the complex filter reads, up to a size that a frame can have


@dataclass
class Step(Generic[T]):
    """`STEP_FRAMES` of a recording, or its rest, and what is known of them in each lane.

    That has a row for each frame but those of digital silence, which both streams skip.
    """

    block: Any  # samples, or None for the silence that drains the stream
    lanes: list[T]


class Heard(NamedTuple):
    features: Any
    power: Any  # these three in `LOW_BINS`
    noise_psd: Any
    spectrum: Any  # (frames, 2 × channels, bins)


class Forecast(NamedTuple):
    # These five are fed to the stages, in this order.
    outputs: Any
    log_snr: Any
    added: Any  # by the complex filter
    presence: Any
    kept: Any  # from 0 to 1: how far only the steady noise is to go
    # These two serve to decide `kept`.
    music: Any  # its share of the power
    power: Any  # by band up to 8 kHz, over the recording's loud level
