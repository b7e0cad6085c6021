"""Whole recordings: a stream's output with its delay taken out."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

from unhiss.errors import InputError
from unhiss.samples import as_audio
from unhiss.stream import Stream


def enhance(audio: Any, rate: int, **options: Any) -> NDArray[Any]:
    """Remove noise from speech.

    Parameters
    ----------
    audio : array, shape (frames,) or (frames, channels)
        float32, float64, int16 or int32, at any level.
    rate : int
        The sample rate, from 8,000 to 192,000 Hz.
    **options
        The main ones are `preset` ("learned", "classic" or "paper") and `reduction_db`, the most by
        which noise is lowered. `docs/options.md` lists them all.

    Returns
    -------
    array
        The same shape and type as `audio`, with no lag.

    Raises
    ------
    InputError
        If the audio or an option cannot be used. The message names the cause.

    Examples
    --------
    >>> import numpy as np
    >>> enhance(np.zeros((48000, 2), np.int16), 48000, reduction_db=12).shape
    (48000, 2)
    """
    audio = as_audio(audio)
    stream = Stream(rate, channel_count(audio), **options)
    result = stream.process(audio)
    tail = stream.drain()
    # Shifted in place, through a flat view, so that a long recording is not held a third time.
    kept = max(len(audio) - stream.delay, 0)
    flat = result.reshape(-1)
    flat[: kept * stream.channels] = flat[stream.delay * stream.channels :]
    result[kept:] = tail[len(tail) - (len(audio) - kept) :]
    return result


def channel_count(audio: NDArray[Any]) -> int:
    """The channels in a whole recording, which unlike a block has more frames than channels."""
    if audio.ndim == 1:
        return 1
    if 0 < len(audio) < audio.shape[1] > 8:
        raise InputError(f"audio has shape {audio.shape}: it looks transposed, so pass audio.T")
    return int(audio.shape[1])


class Aligned:
    """Drops a stream's first `delay` samples, so that its output lines up with its input."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self._early = stream.delay

    def process(self, block: Any) -> NDArray[Any]:
        return self._trim(self.stream.process(block))

    def flush(self) -> NDArray[Any]:
        """The rest of the output. The stream is not reset, since it has done its one job."""
        return self._trim(self.stream.drain())

    def _trim(self, samples: NDArray[Any]) -> NDArray[Any]:
        early, self._early = self._early, max(self._early - len(samples), 0)
        return samples[early:]
