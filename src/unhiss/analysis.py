"""What the estimator saw and decided, frame by frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unhiss.arrays import Aligned, channel_count
from unhiss.engine.frame import SILENCE, Frame
from unhiss.engine.presence import speech_probability
from unhiss.engine.samples import as_audio, check_samples
from unhiss.engine.stages import tap
from unhiss.gain.weight import RULES, WIENER_VARIANCE, Rule
from unhiss.native import Floats, floats
from unhiss.stream import PIECE_FRAMES, Stream

_PER_FRAME = ("power", "noise_psd", "speech_psd", "q", "gain")
_GROWING = ("times", *_PER_FRAME, "posterior_variance", "speech_probability", "enhanced")


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """Arrays are (frames, bins) or (frames,), with a last axis of channels if the audio had one.

    Powers are scaled so that white noise of variance 1 has a PSD of 1, with full scale at 1.
    """

    rate: int
    frequencies: NDArray[np.float64]  # Hz
    times: NDArray[np.float64]  # seconds, at the peak of each frame's window
    power: Floats  # |Y|²
    noise_psd: Floats
    speech_psd: Floats
    q: Floats  # the shape parameter of the speech PSD estimate; 0 where there is none
    gain: Floats  # as applied, after the limit of `reduction_db`
    posterior_variance: Floats  # of the clean coefficient S given Y
    speech_probability: Floats
    enhanced: NDArray[Any]  # the audio that `enhance` returns

    def __repr__(self) -> str:
        return f"<Analysis: {len(self.times)} frames × {len(self.frequencies)} bins>"

    def plot(self) -> Any:
        """A matplotlib figure of the main arrays. It needs the `plot` extra."""
        from unhiss.report import plot_analysis

        return plot_analysis(self)


def analyze(audio: Any, rate: int, **options: Any) -> Analysis:
    """Run `enhance`, and return its time-frequency arrays with the result."""
    audio = as_audio(audio)
    check_samples(audio)
    parts = list(analyze_blocks([audio], rate, channel_count(audio), **options))
    joined: Any = {name: np.concatenate([getattr(p, name) for p in parts]) for name in _GROWING}
    return replace(parts[0], **joined)


def analyze_blocks(
    blocks: Iterable[Any], rate: int, channels: int = 1, **options: Any
) -> Iterator[Analysis]:
    """`analyze` in constant memory: consecutive parts, of a second or less each."""
    stream = _Recorder(rate, channels, **options)
    aligned = Aligned(stream)
    for block in map(as_audio, blocks):
        for start in range(0, len(block) or 1, stream.piece):
            yield stream.collect(aligned.process(block[start : start + stream.piece]))
    yield stream.collect(aligned.flush())


class _Recorder(Stream):
    """A stream that copies out each frame's arrays. `collect` must follow every piece."""

    def __init__(self, rate: int, channels: int, **options: Any) -> None:
        self._taps: list[dict[str, Any]] = []
        self._frames = 0
        super().__init__(rate, channels, **options)

    @property
    def piece(self) -> int:
        """The most samples between two calls of `collect`."""
        return max(PIECE_FRAMES, self.rate // max(2, self.channels))

    def _watch(self, frame: Frame) -> tuple[dict[Rule, Floats], list[Any]]:
        live = {name: getattr(frame, name) for name in _PER_FRAME}
        live |= {"mean": floats(frame.bins), "variance": floats(frame.bins)}
        rows = self.piece // self._framing.hop + 1
        taps = {name: tap(x, np.empty((rows, len(x)), np.float32)) for name, x in live.items()}
        self._taps.append({name: stage.state for name, stage in taps.items()})
        return {RULES["wiener"]: live["mean"], WIENER_VARIANCE: live["variance"]}, [*taps.values()]

    def collect(self, enhanced: NDArray[Any]) -> Analysis:
        framing, count = self._framing, self._taps[0]["q"].row
        arrays = {
            name: np.stack([t[name].rows[:count] for t in self._taps]) for name in self._taps[0]
        }
        for state in (state for taps in self._taps for state in taps.values()):
            state.row = 0
        power, noise_psd = arrays["power"], arrays["noise_psd"]
        audible = power.max(axis=2, keepdims=True) > SILENCE
        arrays["speech_psd"] *= audible
        variance = arrays.pop("mean") * noise_psd + arrays.pop("variance") * power
        arrays["posterior_variance"] = variance * audible
        probability = speech_probability(framing, power, arrays["gain"])
        floor = self._block.gain_floor
        arrays["gain"].clip(floor, 1 / floor, out=arrays["gain"])
        arrays["speech_probability"] = probability.astype(np.float32) * audible[..., 0]
        arrays["q"] = arrays["q"][..., 0]
        for name, array in arrays.items():
            each = array.repeat(self.channels // len(array), axis=0)  # linked channels share a lane
            arrays[name] = array[0] if enhanced.ndim == 1 else np.moveaxis(each, 0, -1)
        times = (self._frames + np.arange(count)) * (framing.hop / self.rate)
        self._frames += count
        return Analysis(self.rate, framing.frequencies.copy(), times, **arrays, enhanced=enhanced)
