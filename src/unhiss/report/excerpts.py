"""The audio that a page carries: all of a short recording, or evenly spaced parts of a long one."""

from __future__ import annotations

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np

CLIP_S, MOST_CLIPS = 10, 6
_FADE_S = 0.01
_PEAK_RANGE = (0.25, 0.9)  # MP3 drops what is very quiet, and players clip what is very loud
_MP3_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)


class Excerpts:
    """Keeps every nth clip of audio of unknown length, and doubles n when there are too many."""

    def __init__(self, rate: int) -> None:
        self.rate, self.frames = rate, 0
        self._length, self._stride = CLIP_S * rate, 1
        self._clips: dict[int, list[np.ndarray]] = {}

    def add(self, block: np.ndarray) -> None:
        """Take (frames, channels). More than two channels are mixed to one."""
        while len(block):
            number, filled = divmod(self.frames, self._length)
            piece, block = block[: self._length - filled], block[self._length - filled :]
            self.frames += len(piece)
            if number % self._stride == 0:
                piece = piece.mean(axis=1, keepdims=True) if piece.shape[1] > 2 else piece
                self._clips.setdefault(number, []).append(piece.astype(np.float32))
            if len(self._clips) > MOST_CLIPS:
                self._stride *= 2
                self._clips = {n: c for n, c in self._clips.items() if n % self._stride == 0}

    @property
    def spans(self) -> list[tuple[float, float]]:
        """The second at which each stretch of `audio` starts in the recording, and its length."""
        if self._stride == 1:
            return [(0, self.frames / self.rate)]
        return [(n * CLIP_S, sum(map(len, clip)) / self.rate) for n, clip in self._clips.items()]

    def audio(self) -> np.ndarray:
        """The excerpts end to end, faded where they meet."""
        clips = [np.concatenate(clip) for clip in self._clips.values()]
        for clip in clips if self._stride > 1 else []:
            fade = np.linspace(0, 1, min(round(_FADE_S * self.rate), len(clip)))[:, None]
            clip[: len(fade)] *= fade
            clip[-len(fade) :] *= fade[::-1]
        return np.concatenate(clips)


def playable(before: Excerpts, after: Excerpts) -> dict[str, bytes]:
    """Before, after and removed as MP3, which every browser plays, with one gain for all three."""
    tracks = {"before": before.audio(), "after": after.audio()}
    tracks["removed"] = tracks["before"] - tracks["after"]
    peak = max(float(np.abs(audio).max()) for audio in tracks.values())
    gain = float(np.clip(peak, *_PEAK_RANGE)) / max(peak, 1e-20)
    with ThreadPoolExecutor(len(tracks)) as pool:  # most of a short report's time is spent here
        encoded = pool.map(lambda audio: _mp3(audio * gain, before.rate), tracks.values())
        return dict(zip(tracks, encoded, strict=True))


def _mp3(audio: np.ndarray, rate: int) -> bytes:
    import av

    from unhiss.files.ffmpeg.codec_choice import EncoderSettings, measure_delay
    from unhiss.files.ffmpeg.encoder import FFmpegEncoder

    layout = "mono" if audio.shape[1] == 1 else "stereo"
    encoding = EncoderSettings("libmp3lame", rate if rate in _MP3_RATES else 48000, layout)
    encoding.bit_rate = 96_000 if layout == "mono" and rate <= 24000 else 128_000
    encoding.options = {"compression_level": "7"}  # LAME's quick search for the step sizes
    if rate < 16000:
        encoding.bit_rate = 64_000  # the most that MP3 allows there
    encoding.delay = measure_delay(encoding, audio.shape[1])
    file = io.BytesIO()
    with av.open(file, "w", format="mp3") as container:
        encoder = FFmpegEncoder(container, encoding, rate)
        for start in range(0, len(audio), rate):
            container.mux(encoder.encode(audio[start : start + rate]))
        container.mux(encoder.encode(None))
    return file.getvalue()
