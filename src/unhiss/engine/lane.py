"""The conductor: frames a channel, runs the stages on each frame, and overlap-adds the result.

It synthesises what is to be removed and subtracts that from the delayed input. Unit gain
therefore returns the input to the last bit, whatever its precision.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from unhiss.engine.offset import Offsets, add_offset, new_offsets, window_without_offset
from unhiss.framing import Framing
from unhiss.kernels import fft as fourier
from unhiss.kernels.fft import Fft
from unhiss.kernels.maths import clip, larger
from unhiss.native import Addresses, Floats, Samples, State, Variable, floats, inline, kernel
from unhiss.native.primitives import sqrt
from unhiss.samples import MAX_SAMPLE
from unhiss.stage.chain import run_stages
from unhiss.stage.frame import POWER_FLOOR, SILENCE, Frame

_LEAST_POWER = 1e-36


class Block(State):
    """Interleaved samples that the lanes of a stream replace in place, and their settings."""

    samples: Samples
    channels: int
    frames: int = 0
    full_scale: int = 0  # of an integer type; 0 for floating point
    gain_floor: float = 0


class Lane(State):
    """Channels that share one gain: a single channel, or all of them when linked."""

    block: Block
    first_channel: int
    channels: int
    length: int
    hop: int
    phases: int
    analysis_window: Floats
    synthesis_window: Floats
    fft: Fft
    frame: Frame
    frame_address: int
    table: Addresses  # `stages` entries for each phase, then `observers` for every frame
    stages: int
    observers: int
    history: Samples  # per channel: the last `length` samples, the newest hop still filling
    finished: Samples  # per channel: one hop of output
    overlap: Floats  # per channel: the second half of the last synthesis
    removes_offset: int
    offsets: Offsets
    scratch: Floats
    filled: Variable[int] = 0
    phase: Variable[int] = 0
    silent: Variable[int] = 0


def new_lane(
    framing: Framing,
    block: Block,
    channels: range,
    frame: Frame,
    table: Addresses,
    stages: int,
    removes_offset: bool,
) -> Lane:
    analysis, synthesis = _windows(framing)
    fft = fourier.plan(framing.size)
    count = len(channels)
    return Lane(
        block=block,
        first_channel=channels.start,
        channels=count,
        length=framing.length,
        hop=framing.hop,
        phases=framing.phases,
        analysis_window=analysis,
        synthesis_window=synthesis,
        fft=fft,
        frame=frame,
        frame_address=frame.address,
        table=table,
        stages=stages,
        observers=len(table) - stages * framing.phases,
        history=np.zeros(count * framing.length),
        finished=np.zeros(count * framing.hop),
        overlap=floats(count * framing.hop),
        removes_offset=removes_offset,
        offsets=(new_offsets if removes_offset else _unused_offsets)(framing, count),
        scratch=floats(framing.size),
        silent=True,
    )


@lru_cache(maxsize=64)
def _windows(framing: Framing) -> tuple[Floats, Floats]:
    analysis, synthesis = framing.windows
    return floats(analysis), floats(synthesis / (framing.size // 2))


_unused_offsets = lru_cache(maxsize=64)(new_offsets)  # lanes that never touch them can share them


@kernel
def _analyse(lane: Lane) -> None:
    """Transform each channel, and leave their mean power in the frame."""
    frame, scratch, power = lane.frame, lane.scratch, lane.frame.power
    share = 1.0 / np.float32(lane.channels)
    for channel in range(lane.channels):
        start = channel * lane.length
        if lane.removes_offset:
            window_without_offset(lane.offsets, channel, lane.history[start:], scratch)
        else:
            for n in range(lane.length):
                scratch[n] = np.float32(lane.history[start + n]) * lane.analysis_window[n]
        for n in range(lane.length, 2 * lane.fft.half):
            scratch[n] = 0.0
        real = frame.spectrum[2 * channel * frame.gap :]
        imaginary = real[frame.gap :]
        fourier.forward(lane.fft, scratch, real, imaginary)
        earlier = 1.0 if channel else 0.0
        audible = 0
        for k in range(frame.bins):
            mean = earlier * power[k] + share * (real[k] * real[k] + imaginary[k] * imaginary[k])
            power[k] = larger(mean, POWER_FLOOR)
            audible |= mean > SILENCE
        lane.silent = not audible


@inline
def _keep_what_goes(frame: Frame, channel: int, floor: float) -> None:
    """Replace the channel's spectrum by the conjugate of what is to be removed from it.

    This is the one place where `reduction_db` acts. It bounds a rise too, so 0 dB changes nothing.
    """
    real, output = (
        frame.spectrum[2 * channel * frame.gap :],
        frame.output[2 * channel * frame.gap :],
    )
    imaginary, written = real[frame.gap :], frame.written
    for k in range(written):
        # The size is limited as a gain is. The phase is that of the input mixed back.
        a, b, c, d = real[k], imaginary[k], output[k], output[frame.gap + k]
        size = sqrt(a * a + b * b)
        size = clip(sqrt(c * c + d * d), size * floor, size / floor)
        c, d = c + floor * (a - c), d + floor * (b - d)
        mixed = c * c + d * d
        scale = size / sqrt(larger(mixed, _LEAST_POWER))
        c, d = (scale * c, scale * d) if mixed > _LEAST_POWER else (floor * a, floor * b)
        real[k], imaginary[k] = a - c, d - b
    real, imaginary, gain = real[written:], imaginary[written:], frame.gain[written:]
    for k in range(frame.bins - written):
        cut = 1.0 - clip(gain[k], floor, 1.0 / floor)
        real[k] *= cut
        imaginary[k] *= -cut


@inline
def _transform_what_goes(lane: Lane, channel: int, floor: float) -> None:
    frame = lane.frame
    _keep_what_goes(frame, channel, floor)
    real = frame.spectrum[2 * channel * frame.gap :]
    real[frame.gap] = real[frame.gap + frame.bins - 1] = 0.0  # the two ends are real
    fourier.backward(lane.fft, real, real[frame.gap :], lane.scratch)
    if lane.removes_offset:
        add_offset(lane.offsets, channel, (1.0 - floor) * np.float32(lane.fft.half), lane.scratch)


@kernel
def _synthesise(lane: Lane) -> None:
    """Apply the result to each channel, finish one hop of output, and slide the frame on."""
    hop, window = lane.hop, lane.synthesis_window
    oldest, floor = lane.length - 2 * hop, lane.block.gain_floor
    for channel in range(lane.channels):
        if floor < 1.0:
            _transform_what_goes(lane, channel, floor)
        else:
            for n in range(lane.length):
                lane.scratch[n] = 0.0
        removed, overlap = lane.scratch[oldest:], lane.overlap[channel * hop :]
        start = channel * lane.length
        for n in range(hop):
            noise = overlap[n] + removed[n] * window[n]
            lane.finished[channel * hop + n] = lane.history[start + oldest + n] - noise
        for n in range(hop):
            overlap[n] = removed[hop + n] * window[hop + n]
        for n in range(lane.length - hop):
            lane.history[start + n] = lane.history[start + hop + n]


@kernel
def _enhance_frame(lane: Lane) -> None:
    """Algorithm 1, for one segment."""
    _analyse(lane)
    lane.frame.written = 0
    if not lane.silent:  # digital silence says nothing about the noise or the speech
        run_stages(lane.table, lane.phase * lane.stages, lane.stages, lane.frame_address)
    run_stages(lane.table, lane.phases * lane.stages, lane.observers, lane.frame_address)
    _synthesise(lane)
    lane.phase = lane.phase + 1 if lane.phase + 1 < lane.phases else 0


@kernel
def _emit(lane: Lane, at: int, first: int, count: int) -> None:
    """Write finished samples from `first` on into the block, from its frame `at` on."""
    block = lane.block
    scale = np.float64(block.full_scale)
    for channel in range(lane.channels):
        source = channel * lane.hop + first
        target = at * block.channels + lane.first_channel + channel
        for n in range(count):
            sample = lane.finished[source + n]
            if block.full_scale:
                sample = clip(np.rint(sample * scale), -scale, scale - 1)
            block.samples[target + n * block.channels] = sample


@kernel
def process(lane: Lane) -> int:
    """Enhance the lane's channels of the block. Returns 1, untouched, if a sample is unusable."""
    block = lane.block
    if lane.first_channel == 0 and not block.full_scale:
        unusable = 0
        for n in range(block.frames * block.channels):
            unusable |= not abs(block.samples[n]) <= MAX_SAMPLE
        if unusable:
            return 1
    scale = 1 / max(block.full_scale, 1)
    done = 0
    while done < block.frames:
        filled = lane.filled
        count = min(lane.hop - filled, block.frames - done)
        for channel in range(lane.channels):
            source = done * block.channels + lane.first_channel + channel
            target = (channel + 1) * lane.length - lane.hop + filled
            for n in range(count):
                lane.history[target + n] = block.samples[source + n * block.channels] * scale
        # The sample that completes a frame is answered from that frame, which saves one of delay.
        completes = filled + count == lane.hop
        _emit(lane, done, filled + 1, count - completes)
        done += count
        lane.filled = 0 if completes else filled + count
        if completes:
            _enhance_frame(lane)
            _emit(lane, done - 1, 0, 1)
    return 0
