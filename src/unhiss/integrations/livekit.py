"""A filter for LiveKit Agents: `AudioInputOptions(noise_cancellation=UnhissFilter())`."""

from __future__ import annotations

from typing import Any

from unhiss.errors import MissingExtraError
from unhiss.integrations._filter import PcmFilter

try:
    from livekit.rtc import AudioFrame, FrameProcessor
except ImportError as error:
    raise MissingExtraError("The LiveKit filter", "livekit") from error

_DEFAULT_RATE = 24_000  # of `AudioInputOptions`


class UnhissFilter(PcmFilter, FrameProcessor[AudioFrame]):
    """Removes noise from one track at a time. `options` are those of `unhiss.Stream`.

    `reduction_db` defaults to the strength that suits speech recognition. LiveKit turns its gain
    control off when it is given a filter: `AudioInputOptions(auto_gain_control=True)` keeps it.

    LiveKit has no call for setting up, and lets the noise through when a frame fails. So the
    kernels are loaded and the options checked here, on a stream of this `rate`. Frames of any
    other rate work too.
    """

    def __init__(self, *, rate: int = _DEFAULT_RATE, **options: Any) -> None:
        super().__init__(**options)
        self._enabled = True
        self._publication: str | None = None
        self._stream(rate, 1)

    @property
    def enabled(self) -> bool:
        """LiveKit's switch. While false it skips the filter, delay and all; `bypass` does not."""
        return self._enabled

    @enabled.setter
    def enabled(self, value: bool) -> None:
        if not value:
            self._forget()  # or the audio held back now would be played on resuming
        self._enabled = bool(value)

    def _process(self, frame: AudioFrame) -> AudioFrame:
        if not self._enabled:
            return frame
        rate, channels, length = frame.sample_rate, frame.num_channels, frame.samples_per_channel
        cleaned = self._clean(frame.data[: length * channels], rate, channels)
        # Writable, because LiveKit's gain control works in place.
        result = AudioFrame(bytearray(cleaned), rate, channels, length)
        result.userdata.update(frame.userdata)
        return result

    def _on_stream_info_updated(
        self, *, room_name: str, participant_identity: str, publication_sid: str
    ) -> None:
        if self._publication not in (None, publication_sid):
            self._forget()  # one speaker's last sound must not open the next one's audio
        self._publication = publication_sid

    def _close(self) -> None:
        self._forget()
