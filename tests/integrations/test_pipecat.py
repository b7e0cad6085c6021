import asyncio

import numpy as np
import pytest

import unhiss

pytest.importorskip("pipecat")

from pipecat.frames.frames import FilterEnableFrame, FilterUpdateSettingsFrame, InputAudioRawFrame
from pipecat.tests.utils import SleepFrame, run_test
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_transport import TransportParams

from unhiss.integrations.pipecat import UnhissFilter


def noise(frames, channels=1):
    return np.random.default_rng(0).normal(0, 2000, (frames, channels)).astype(np.int16)


class Caller(BaseInputTransport):
    """pipecat's own input transport, fed from a list where others have a network."""

    def __init__(self, frames, params):
        super().__init__(params)
        self.frames = frames

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)
        for audio in self.frames:
            await self.push_audio_frame(audio)
        await self._audio_in_queue.join()


@pytest.mark.parametrize(("rate", "channels"), [(8000, 1), (16000, 1), (48000, 2)])
def test_in_a_pipeline_it_equals_a_stream(rate, channels):
    audio = noise(rate, channels)
    frames = [InputAudioRawFrame(part.tobytes(), rate, channels) for part in np.split(audio, 50)]
    params = TransportParams(
        audio_in_enabled=True,
        audio_in_sample_rate=rate,
        audio_in_channels=channels,
        audio_in_filter=UnhissFilter(channels=channels, reduction_db=12),
    )
    test = run_test(Caller(frames, params), frames_to_send=[SleepFrame(0.01)], start_timeout=120)
    received, _ = asyncio.run(test)
    expected = unhiss.Stream(rate, channels, reduction_db=12).process(audio)
    assert b"".join(frame.audio for frame in received) == expected.tobytes()
    assert expected[rate // 2 :].std() < audio.std() / 2


def test_control_frames_work_before_and_after_the_start():
    async def call():
        audio, cleaner, stream = noise(4000), UnhissFilter(), unhiss.Stream(16000, reduction_db=6)
        await cleaner.process_frame(FilterUpdateSettingsFrame({"reduction_db": 6}))
        await cleaner.start(16000)
        for enable in (True, False, True):
            await cleaner.process_frame(FilterEnableFrame(enable))
            stream.bypass = not enable
            assert await cleaner.filter(audio.tobytes()) == stream.process(audio).tobytes()
        assert cleaner.speech_probability == stream.speech_probability
        with pytest.raises(unhiss.InputError, match="did you mean 'reduction_db'"):
            await cleaner.process_frame(FilterUpdateSettingsFrame({"reduction": 3}))

    asyncio.run(call())


def test_audio_can_be_cut_anywhere_and_a_new_call_starts_afresh():
    async def call():
        audio, cleaner = noise(4000, 2), UnhissFilter(channels=2)
        data = audio.tobytes() + b"\1"
        for _ in range(2):
            await cleaner.start(16000)
            parts = [await cleaner.filter(data[i : i + 333]) for i in range(0, len(data), 333)]
            assert await cleaner.filter(b"") == b""
            assert (
                b"".join(parts) == unhiss.Stream(16000, 2, reduction_db=6).process(audio).tobytes()
            )
            await cleaner.stop()
        with pytest.raises(unhiss.UnhissError, match="not running"):
            await cleaner.filter(data)

    asyncio.run(call())


def test_a_bad_option_fails_at_once():
    with pytest.raises(unhiss.InputError, match="unknown preset"):
        UnhissFilter(preset="best")
