import asyncio

import numpy as np
import pytest

import unhiss

rtc = pytest.importorskip("livekit.rtc")

from unhiss.integrations.livekit import UnhissFilter  # noqa: E402


def noise(frames, channels=1):
    return np.random.default_rng(0).normal(0, 2000, (frames, channels)).astype(np.int16)


def frame_of(audio, rate=24000):
    return rtc.AudioFrame(audio.tobytes(), rate, audio.shape[1], len(audio))


def samples_of(frame):
    return np.array(frame.data).reshape(-1, frame.num_channels)


def test_a_track_comes_out_of_livekits_own_stream_cleaned():
    audio = noise(24000)

    async def call():
        source = rtc.AudioSource(24000, 1, queue_size_ms=0)
        track = rtc.LocalAudioTrack.create_audio_track("microphone", source)
        streams = [
            rtc.AudioStream.from_track(track=track, sample_rate=24000, noise_cancellation=cleaner)
            for cleaner in (None, UnhissFilter(reduction_db=12))
        ]
        for part in np.split(audio, 100):
            await source.capture_frame(frame_of(part))
        results = []
        for stream in streams:
            frames = [(await anext(stream)).frame for _ in range(100)]
            results.append(np.concatenate([samples_of(frame) for frame in frames]))
            await stream.aclose()
        await source.aclose()
        return results

    plain, cleaned = asyncio.run(asyncio.wait_for(call(), 120))
    np.testing.assert_array_equal(cleaned, unhiss.Stream(24000, reduction_db=12).process(plain))
    assert 0 < cleaned[12000:].std() < plain.std() / 2


def test_an_agents_room_input_takes_it():
    room_input = pytest.importorskip("livekit.agents.voice.room_io._input")

    async def call():
        microphone = room_input._ParticipantAudioInputStream(
            rtc.Room(),
            sample_rate=24000,
            num_channels=1,
            noise_cancellation=UnhissFilter(),
            pre_connect_audio_handler=None,
        )
        (frame,) = microphone._apply_audio_processor([frame_of(noise(4800))])
        cleaned = samples_of(frame)
        microphone._process_frame(frame)  # the gain control, which writes into the frame
        await microphone.aclose()
        return cleaned

    np.testing.assert_array_equal(
        asyncio.run(call()), unhiss.Stream(24000, reduction_db=6).process(noise(4800))
    )


def test_frames_of_two_formats_keep_their_own_state_and_userdata():
    cleaner = UnhissFilter()
    streams = [unhiss.Stream(16000, reduction_db=6), unhiss.Stream(48000, 2, reduction_db=6)]
    for stream in streams * 3:
        audio = noise(2400, stream.channels)
        frame = frame_of(audio, stream.rate)
        frame.userdata["turn"] = 1
        result = cleaner._process(frame)
        assert (result.sample_rate, result.userdata) == (stream.rate, {"turn": 1})
        np.testing.assert_array_equal(samples_of(result), stream.process(audio))


@pytest.mark.parametrize("event", ["new speaker", "switched off", "closed"])
def test_no_audio_is_carried_over(event):
    def publish(sid):
        cleaner._on_stream_info_updated(room_name="", participant_identity="", publication_sid=sid)

    cleaner, frame = UnhissFilter(), frame_of(noise(2400))
    publish("first")
    cleaner._process(frame)
    if event == "new speaker":
        publish("second")
    elif event == "closed":
        cleaner._close()
    else:
        cleaner.enabled = False
        assert cleaner._process(frame) is frame
        cleaner.enabled = True
    assert not samples_of(cleaner._process(frame_of(np.zeros((2400, 1), np.int16)))).any()


def test_a_missing_noise_file_fails_at_once(tmp_path):
    with pytest.raises(FileNotFoundError):
        UnhissFilter(noise=tmp_path / "absent.wav")
