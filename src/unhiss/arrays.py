"""Whole recordings: a stream's output with its delay taken out."""

from __future__ import annotations

from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unhiss.cores import check_jobs
from unhiss.errors import InputError
from unhiss.foresight import Blocks, stream_for
from unhiss.options import for_whole
from unhiss.samples import as_audio, check_samples
from unhiss.stream import PIECE_FRAMES, Stream


def enhance(audio: Any, rate: int, *, jobs: int | None = None, **options: Any) -> NDArray[Any]:
    """Remove noise from speech.

    Parameters
    ----------
    audio : array, shape (frames,) or (frames, channels)
        float32, float64, int16 or int32, at any level.
    rate : int
        The sample rate, from 8,000 to 192,000 Hz.
    jobs : int, optional
        The cores that `studio` may use for a long recording, by default all. The result is the
        same on any number.
    **options
        The main ones are `preset` ("studio", "learned", "classic" or "paper"), `reduction_db`, the
        most by which noise is lowered, `dereverb` and `keep`. `docs/options.md` lists them all.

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
    stream, blocks = stream_for_array(audio, rate, options, jobs)
    aligned, result, at = Aligned(stream), np.empty(audio.shape, audio.dtype), 0
    for block in blocks:
        cleaned = aligned.process(block)
        result[at : at + len(cleaned)] = cleaned
        at += len(cleaned)
    result[at:] = aligned.flush()
    return result


def stream_for_array(
    audio: NDArray[Any], rate: int, options: dict[str, Any], jobs: int | None = None
) -> tuple[Stream, Blocks]:
    """`unhiss.foresight.stream_for`, for a whole recording in memory."""
    check_jobs(jobs)
    check_samples(audio)
    blocks = (audio[i : i + PIECE_FRAMES] for i in range(0, len(audio), PIECE_FRAMES))
    channels, options = channel_count(audio), for_whole(options)
    stream, ready = stream_for(rate, channels, blocks, options, lambda: [audio], jobs)
    return stream, ready if len(audio) else chain([audio], ready)  # it sets the shape and type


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
