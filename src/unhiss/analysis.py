"""What the estimator saw and decided, frame by frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unhiss.arrays import Aligned, stream_for_array
from unhiss.engine.presence import speech_probability
from unhiss.foresight import Blocks, stream_for
from unhiss.gain.weight import RULES, WIENER_VARIANCE, Rule
from unhiss.native import Floats, floats
from unhiss.samples import as_audio
from unhiss.stage.chain import tap
from unhiss.stage.frame import SILENCE, Frame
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
    gain: Floats  # after the limit of `reduction_db`, and before any complex filter
    posterior_variance: Floats  # of the clean coefficient S given Y
    speech_probability: Floats
    enhanced: NDArray[Any]  # the audio that `enhance` returns

    def __repr__(self) -> str:
        return f"<Analysis: {len(self.times)} frames × {len(self.frequencies)} bins>"

    def plot(self) -> Any:
        """A matplotlib figure of the main arrays. It needs the `plot` extra."""
        from unhiss.pictures.figure import plot_analysis

        return plot_analysis(self)


def analyze(audio: Any, rate: int, *, jobs: int | None = None, **options: Any) -> Analysis:
    """Run `enhance`, and return its time-frequency arrays with the result.

    Parameters
    ----------
    audio, rate, jobs, **options
        As for `unhiss.enhance`.

    Returns
    -------
    Analysis
        Its arrays take ten times the memory of float32 audio; see `analyze_blocks` for less.

    Examples
    --------
    >>> import numpy as np
    >>> seen = analyze(np.random.default_rng(0).standard_normal(16000), 16000)
    >>> seen.gain.shape, float(seen.frequencies[1])
    ((64, 257), 31.25)
    """
    parts = list(analyses(*stream_for_array(as_audio(audio), rate, options, jobs)))
    joined: Any = {name: np.concatenate([getattr(p, name) for p in parts]) for name in _GROWING}
    return replace(parts[0], **joined)


def analyze_blocks(
    blocks: Iterable[Any], rate: int, channels: int = 1, **options: Any
) -> Iterator[Analysis]:
    """`analyze` in constant memory.

    Parameters
    ----------
    blocks : iterable of arrays, each (frames,) or (frames, channels)
        Consecutive pieces of one recording.
    rate, channels, **options
        As for `unhiss.Stream`, so the default is `learned`. `studio` takes the levels of the
        recording from its first minute here.

    Yields
    ------
    Analysis
        Consecutive parts, of about a second or less each.

    Examples
    --------
    >>> import numpy as np
    >>> sum(len(part.enhanced) for part in analyze_blocks([np.zeros(8000)] * 3, 8000))
    24000
    """
    yield from analyses(*stream_for(rate, channels, map(as_audio, blocks), options))


def analyses(stream: Stream, blocks: Blocks) -> Iterator[Analysis]:
    """`analyze_blocks`, for what `unhiss.foresight.stream_for` returns."""
    recorder, aligned = _Recorder(stream), Aligned(stream)
    for block in blocks:
        for start in range(0, len(block) or 1, recorder.piece):
            yield recorder.collect(aligned.process(block[start : start + recorder.piece]))
    yield recorder.collect(aligned.flush())


class _Recorder:
    """Copies out each frame's arrays from a stream. `collect` must follow every piece."""

    def __init__(self, stream: Stream) -> None:
        self._stream, self._frames = stream, 0
        self._taps: list[dict[str, Any]] = []
        self._widths: list[int] = []
        # The most samples between two calls of `collect`.
        self.piece = max(PIECE_FRAMES, stream.rate // max(2, stream.channels))
        stream.observe(self._watch)

    def _watch(self, frame: Frame) -> tuple[dict[Rule, Floats], list[Any]]:
        live = {name: getattr(frame, name) for name in (*_PER_FRAME, "presence")}
        live |= {"mean": floats(frame.bins), "variance": floats(frame.bins)}
        rows = self.piece // self._stream.framing.hop + 1
        taps = {name: tap(x, np.empty((rows, len(x)), np.float32)) for name, x in live.items()}
        self._widths.append(frame.channels)
        self._taps.append({name: stage.state for name, stage in taps.items()})
        return {RULES["wiener"]: live["mean"], WIENER_VARIANCE: live["variance"]}, [*taps.values()]

    def collect(self, enhanced: NDArray[Any]) -> Analysis:
        framing, count = self._stream.framing, self._taps[0]["q"].row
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
        probability = speech_probability(framing, power, arrays["gain"], arrays.pop("presence"))
        floor = 10 ** (-self._stream.reduction_db / 20)
        arrays["gain"].clip(floor, 1 / floor, out=arrays["gain"])
        arrays["speech_probability"] = probability.astype(np.float32) * audible[..., 0]
        arrays["q"] = arrays["q"][..., 0]
        for name, array in arrays.items():
            each = array.repeat(self._widths, axis=0)  # linked channels share a lane
            arrays[name] = array[0] if enhanced.ndim == 1 else np.moveaxis(each, 0, -1)
        times = (self._frames + np.arange(count)) * (framing.hop / framing.rate)
        self._frames += count
        return Analysis(
            framing.rate, framing.frequencies.copy(), times, **arrays, enhanced=enhanced
        )
