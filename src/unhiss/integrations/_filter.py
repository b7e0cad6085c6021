"""What the voice-agent filters share: 16-bit audio whose format is known only once it flows."""

from __future__ import annotations

from typing import Any

import numpy as np

from unhiss.options import check_live
from unhiss.settings import check_reduction
from unhiss.stream import Stream

# A recogniser copes with some noise better than with what full strength does to the speech.
RECOGNITION_DB = 6.0


class PcmFilter:
    """The controls of a `Stream`, usable before the stream exists and after it is gone."""

    def __init__(self, *, reduction_db: float | None = None, **options: Any) -> None:
        check_live(options)
        self._reduction_db = check_reduction(
            RECOGNITION_DB if reduction_db is None else reduction_db
        )
        self._options, self._bypass = options, False
        # One for each format: LiveKit sends early, buffered audio at a rate of its own.
        self._streams: dict[tuple[int, int], Stream] = {}
        self._latest: Stream | None = None

    @property
    def reduction_db(self) -> float:
        """The most by which noise is lowered. It can change at any time."""
        return self._reduction_db

    @reduction_db.setter
    def reduction_db(self, value: float) -> None:
        self._reduction_db = check_reduction(value)

    @property
    def bypass(self) -> bool:
        """While true, the audio comes out unchanged, with the same delay."""
        return self._bypass

    @bypass.setter
    def bypass(self, value: bool) -> None:
        self._bypass = bool(value)

    @property
    def speech_probability(self) -> float:
        """For the latest audio, from 0 to 1."""
        stream = self._latest
        return stream.speech_probability if stream else 0.0

    def _stream(self, rate: int, channels: int) -> Stream:
        if (stream := self._streams.get((rate, channels))) is None:
            stream = self._streams[rate, channels] = Stream(rate, channels, **self._options)
        return stream

    def _clean(self, data: bytes | memoryview, rate: int, channels: int) -> bytes:
        stream = self._latest = self._stream(rate, channels)
        if (stream.reduction_db, stream.bypass) != (self._reduction_db, self._bypass):
            stream.reduction_db, stream.bypass = self._reduction_db, self._bypass
        return stream.process(np.frombuffer(data, np.int16).reshape(-1, channels)).tobytes()

    def _forget(self) -> None:
        """Drop the audio that is held back, and all that was learnt about the noise."""
        self._streams, self._latest = {}, None
