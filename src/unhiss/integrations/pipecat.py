"""A filter for pipecat: `TransportParams(audio_in_filter=UnhissFilter())`."""

from __future__ import annotations

import asyncio
from typing import Any

from unhiss.errors import MissingExtraError, UnhissError
from unhiss.integrations._filter import PcmFilter
from unhiss.settings import MIN_RATE, check_choice, check_format

try:
    from pipecat.audio.filters.base_audio_filter import BaseAudioFilter
    from pipecat.frames.frames import (
        FilterControlFrame,
        FilterEnableFrame,
        FilterUpdateSettingsFrame,
    )
except ModuleNotFoundError as error:
    raise MissingExtraError("The pipecat filter", "pipecat") from error

_SAMPLE_BYTES = 2


class UnhissFilter(PcmFilter, BaseAudioFilter):
    """Removes noise from one transport's audio. `options` are those of `unhiss.Stream`.

    `reduction_db` defaults to the strength that suits speech recognition.
    pipecat does not tell a filter the channel count: give `channels` if the transport's is not 1.
    """

    def __init__(self, *, channels: int = 1, **options: Any) -> None:
        super().__init__(**options)
        self._channels = check_format(MIN_RATE, channels)[1]
        self._rate: int | None = None
        self._partial = b""

    async def start(self, sample_rate: int) -> None:
        await self.stop()
        # The first stream in a process loads the kernels, while other calls may share this loop.
        await asyncio.to_thread(self._stream, sample_rate, self._channels)
        self._rate = sample_rate

    async def stop(self) -> None:
        self._forget()
        self._rate, self._partial = None, b""

    async def process_frame(self, frame: FilterControlFrame) -> None:
        if isinstance(frame, FilterEnableFrame):
            self.bypass = not frame.enable
        elif isinstance(frame, FilterUpdateSettingsFrame):
            for name in frame.settings:
                check_choice("setting for a running filter", name, ("reduction_db",))
            self.reduction_db = frame.settings.get("reduction_db", self.reduction_db)

    async def filter(self, audio: bytes) -> bytes:
        if self._rate is None:
            raise UnhissError("the filter is not running: await its start(sample_rate) first")
        data = self._partial + audio  # a socket can cut audio in the middle of a sample
        whole = len(data) - len(data) % (_SAMPLE_BYTES * self._channels)
        self._partial = data[whole:]
        return self._clean(data[:whole], self._rate, self._channels)
