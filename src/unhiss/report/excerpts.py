"""The audio that a page carries: all of a short recording, or the telling parts of a long one."""

from __future__ import annotations

import io
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

CLIP_S, MOST_CLIPS = 10, 9
_FADE_S = 0.01
_PEAK_RANGE = (0.25, 0.9)  # MP3 drops what is very quiet, and players clip what is very loud
_MP3_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)


class Span(NamedTuple):
    """A stretch of the recording, in seconds."""

    start: float
    length: float


class Excerpts:
    """Cuts audio of unknown length into clips, and keeps at most `MOST_CLIPS` of them.

    The clip with the highest total of each score stays. The others are thinned out evenly.
    A clip is held until its scores have come.
    """

    def __init__(self, rate: int) -> None:
        self.rate, self._length = rate, CLIP_S * rate
        self._frames = {"before": 0, "after": 0}
        self._clips: dict[int, dict[str, list[np.ndarray]]] = {}
        self._scores: dict[str, dict[int, float]] = {}  # by name and clip
        self._scored = 0  # samples

    @property
    def seconds(self) -> float:
        """The length of the recording so far."""
        return self._frames["before"] / self.rate

    def add(self, track: str, block: np.ndarray) -> None:
        """Take (frames, channels) of "before" or "after". Over two channels are mixed to one."""
        while len(block):
            number, filled = divmod(self._frames[track], self._length)
            piece, block = block[: self._length - filled], block[self._length - filled :]
            self._frames[track] += len(piece)
            piece = piece.mean(axis=1, keepdims=True) if piece.shape[1] > 2 else piece
            self._clips.setdefault(number, {}).setdefault(track, []).append(piece.astype("f4"))

    def score(self, scores: Mapping[str, Any], hop: int) -> None:
        """Take each score's next values, which lie `hop` samples apart."""
        for name, values in scores.items():
            places = np.minimum(
                self._scored + hop * np.arange(len(values)), self._frames["before"] - 1
            )
            numbers, totals = places // self._length, self._scores.setdefault(name, {})
            for number in map(int, np.unique(numbers)):
                totals[number] = totals.get(number, 0.0) + float(values[numbers == number].sum())
        self._scored += hop * len(values)
        self._thin([n for n in self._clips if (n + 1) * self._length <= self._scored])

    def finish(self) -> None:
        """Call this after the last audio and scores."""
        self._thin(list(self._clips))

    @property
    def best(self) -> dict[str, Span]:
        """The clip that leads in each score, unless all scored nothing."""
        return {name: self._span(number) for name, number in self._leaders().items()}

    @property
    def spans(self) -> list[Span]:
        """The stretches that `audio` holds. Neighbouring clips form one."""
        return [
            Span(run[0] * CLIP_S, sum(self._span(number).length for number in run))
            for run in self._runs()
        ]

    def audio(self, track: str) -> np.ndarray:
        """The spans end to end, faded where they meet."""
        runs = [
            np.concatenate([x for n in run for x in self._clips[n][track]]) for run in self._runs()
        ]
        for run in runs if len(runs) > 1 else []:
            fade = np.linspace(0, 1, min(round(_FADE_S * self.rate), len(run)))[:, None]
            run[: len(fade)] *= fade
            run[-len(fade) :] *= fade[::-1]
        return np.concatenate(runs)

    def _span(self, number: int) -> Span:
        return Span(number * CLIP_S, min(CLIP_S, self.seconds - number * CLIP_S))

    def _runs(self) -> list[list[int]]:
        numbers = np.array(list(self._clips))
        return [run.tolist() for run in np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)]

    def _leaders(self, among: list[int] | None = None) -> dict[str, int]:
        leaders = {}
        for name, totals in self._scores.items():
            number = max(among or self._clips, key=lambda n: totals.get(n, 0.0))
            if totals.get(number):
                leaders[name] = number
        return leaders

    def _thin(self, settled: list[int]) -> None:
        """Drop the clips that leave the smallest gaps. The first stays."""
        while len(settled) > MOST_CLIPS:
            leaders, after = self._leaders(settled).values(), [*settled[2:], settled[-1] + 1]
            gaps = {n: b - a for a, n, b in zip(settled, settled[1:], after, strict=False)}
            # The newest stays too, or no gap would ever grow at the end.
            number = min((n for n in settled[1:-1] if n not in leaders), key=gaps.__getitem__)
            settled.remove(number)
            del self._clips[number]
            for totals in self._scores.values():
                totals.pop(number, None)


def playable(excerpts: Excerpts) -> dict[str, bytes]:
    """Before, after and removed as MP3, which every browser plays, with one gain for all three."""
    tracks = {name: excerpts.audio(name) for name in ("before", "after")}
    tracks["removed"] = tracks["before"] - tracks["after"]
    peak = max(float(np.abs(audio).max()) for audio in tracks.values())
    gain = float(np.clip(peak, *_PEAK_RANGE)) / max(peak, 1e-20)
    with ThreadPoolExecutor(len(tracks)) as pool:  # most of a short report's time is spent here
        encoded = pool.map(lambda audio: _mp3(audio * gain, excerpts.rate), tracks.values())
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
