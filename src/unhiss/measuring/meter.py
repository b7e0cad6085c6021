"""Blocks in, figures out, in constant memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unhiss.arrays import channel_count
from unhiss.errors import InputError
from unhiss.framing import Framing, framing_for
from unhiss.measuring.figures import Change, Measurement, decibels
from unhiss.measuring.listener import Listener
from unhiss.measuring.passage import Passage, judge
from unhiss.measuring.pauses import REACH, Pauses, likelihood
from unhiss.measuring.peaks import Peaks
from unhiss.measuring.powers import Moments, powers
from unhiss.measuring.spectrum import Spectrum
from unhiss.measuring.totals import Totals
from unhiss.samples import as_audio, check_samples, full_scale
from unhiss.settings import check_format
from unhiss.stream import Stream

PASSAGE_FRAMES = 1024  # 16 s: long enough to hold a pause, short enough to follow a changing noise
_BLOCK_SAMPLES = 1 << 18
_SHORTEST_S = 0.25
_MUCH_SILENCE = 0.1


def measure(audio: Any, rate: int) -> Measurement:
    """The levels of the speech and the noise in a recording, with no clean reference.

    Parameters
    ----------
    audio : array, shape (frames,) or (frames, channels)
        float32, float64, int16 or int32. Full scale is 1 for floats.
    rate : int
        The sample rate, from 8,000 to 192,000 Hz.

    Returns
    -------
    Measurement
        Levels are RMS in dB under full scale. A figure that cannot be had is None, with the reason
        in `notes`. `docs/measure.md` defines the figures and gives their errors.

    Examples
    --------
    >>> hiss = np.random.default_rng(0).normal(0, 0.01, 32000)
    >>> figures = measure(hiss, 16000)
    >>> round(figures.noise_db), figures.snr_db, figures.notes
    (-40, None, ('no speech was found',))
    """
    audio = _checked(audio)
    meter = Meter(rate, channel_count(audio))
    for block in _blocks(audio):
        meter.add(block)
    return meter.measurement()


def compare(before: Any, after: Any, rate: int) -> Change:
    """What cleaning did: the figures before and after, and how far speech and pauses fell, in dB.

    Parameters
    ----------
    before, after : array, shape (frames,) or (frames, channels)
        As for `measure`, of one shape, and aligned to the sample.
    rate : int
        The sample rate in Hz.

    Returns
    -------
    Change
        Speech and pauses are found in `before`, and `after` is measured at the same moments.

    Examples
    --------
    >>> hiss = np.random.default_rng(0).normal(0, 0.01, 32000)
    >>> print(compare(hiss, hiss / 10, 16000))
    noise −40 → −60 dB, no speech found
    """
    before, after = _checked(before), _checked(after)
    if before.shape != after.shape:
        raise InputError(
            f"before and after must have one shape, not {before.shape} and {after.shape}"
        )
    meter = Meter(rate, channel_count(before), has_output=True)
    for block, output in zip(_blocks(before), _blocks(after), strict=True):
        meter.add(block)
        meter.add_output(output)
    return meter.change()


class Meter:
    """Measures one recording that arrives in blocks of (frames, channels), as floats.

    Call `add` with each block and then `measurement`. With `has_output`, also call `add_output`
    with the cleaned blocks as they come, without their delay, and end with `change`. The figures
    do not depend on how the audio was split.

    `stream` is a new stream whose settings pass `listener.hears_alike`. The meter then reads its
    network instead of running a second one, so give it each block just after `add`, and drain it
    before the end. `levels_only` leaves out the peak, clipping, bandwidth and hum. `on_passage` is
    called with each judged `Passage` in turn.

    >>> meter = Meter(16000)
    >>> meter.add(np.zeros((16000, 1)))
    >>> meter.measurement().notes
    ('the recording is digital silence',)
    """

    def __init__(
        self,
        rate: int,
        channels: int = 1,
        *,
        has_output: bool = False,
        stream: Stream | None = None,
        levels_only: bool = False,
        on_passage: Callable[[Passage], object] | None = None,
    ) -> None:
        rate, self._channels = check_format(rate, channels)
        self.framing = framing_for(rate)
        self._listener = Listener(self.framing, self._channels, stream)
        self._sides = [
            _Side(self.framing, self._channels, levels_only) for _ in range(1 + has_output)
        ]
        self._queues: list[list[Any]] = [[] for _ in range(2 + has_output)]  # rows, then moments
        self._context = 0  # frames at the head of the queues that have been counted already
        self._totals, self._on_passage = Totals(), on_passage
        self._pauses = Pauses()
        self._is_finished = False

    def add(self, block: NDArray[Any]) -> None:
        """Take the next block of the recording."""
        check_samples(block)
        self._queues[0].append(self._listener.hear(block))
        self._queues[1].append(self._sides[0].add(block))
        self._judge_what_is_ready()

    def add_output(self, block: NDArray[Any]) -> None:
        """Take the next block of the cleaned recording."""
        self._queues[2].append(self._sides[1].add(block))

    def measurement(self) -> Measurement:
        """The recording's figures. No block may follow."""
        self._finish()
        totals, figures = self._totals, self._sides[0].figures()
        if figures.seconds < _SHORTEST_S or not totals.audible:
            is_short = figures.seconds < _SHORTEST_S
            reason = "is too short to tell speech from noise" if is_short else "is digital silence"
            reason = reason if figures.seconds else "is empty"
            return replace(figures, notes=(f"the recording {reason}",))
        active, notes = totals.active_frames(), []
        if not active:
            notes.append("no speech was found")
        elif not totals.pauses:
            notes.append("no pause holds sound, so the noise is a rough estimate")
        if (silence := 1 - totals.audible / totals.frames) > _MUCH_SILENCE:
            notes.append(f"{silence:.0%} is digital silence, which does not count as noise")
        speech = totals.speech[0] / active if active else None
        figures = replace(
            figures, speech_share=active / totals.frames, notes=(*notes, *figures.notes)
        )
        return _with_levels(figures, speech, totals.noise / totals.audible)

    def change(self) -> Change:
        """The figures before and after. No block may follow."""
        before, after, totals = self.measurement(), self._sides[1].figures(), self._totals
        if before.noise_db is None:
            return Change(before, replace(after, notes=before.notes), notes=before.notes)
        whole, speech, pauses = (
            b / a if a else None for a, b in (totals.whole, totals.speech, self._pauses.powers())
        )
        notes = []
        if whole == 0:
            notes.append("the output is digital silence")
        elif speech == 0:
            notes.append("nothing is left of the speech")
        if pauses is None:
            notes.append("without a pause, the noise afterwards cannot be measured")
        elif whole and not pauses:
            notes.append("afterwards the pauses are digital silence")
        after = _with_levels(
            replace(after, speech_share=before.speech_share, notes=(*notes, *after.notes)),
            speech and totals.speech[1] / totals.active_frames(),
            pauses and pauses * totals.noise / totals.audible,
        )
        drops = [decibels(1 / ratio) if ratio else None for ratio in (speech, pauses, whole)]
        notes = [*dict.fromkeys(before.notes + after.notes)]
        return Change(before, after, drops[0], drops[1], drops[2], tuple(notes))

    def _finish(self) -> None:
        if self._is_finished:
            return
        self._is_finished = True
        self._queues[0].append(self._listener.finish())
        for queue, side in zip(self._queues[1:], self._sides, strict=True):
            queue.append(side.moments.finish())
        self._judge_what_is_ready()
        if ready := self._ready():
            self._judge(ready)

    def _ready(self) -> int:
        return min(sum(map(len, queue)) for queue in self._queues) - self._context

    def _judge_what_is_ready(self) -> None:
        # Half a passage is held back, so that the last one is never short.
        while self._ready() >= PASSAGE_FRAMES * 3 // 2:
            self._judge(PASSAGE_FRAMES)

    def _judge(self, count: int) -> None:
        stop = self._context + count
        end = min(stop + REACH, self._context + self._ready())
        joined = [np.concatenate(queue) for queue in self._queues]
        before, *after = (powers(moments[:end]) for moments in joined[1:])
        passage = judge(joined[0][:end], before, after[0] if after else np.zeros(end))
        chance = likelihood(passage)[self._context : stop] if after else None
        passage = passage.part(self._context, stop)
        if after:
            self._pauses.add(passage, chance)
        self._totals.add(passage)
        if self._on_passage:
            self._on_passage(passage)
        self._queues, self._context = [[frames[stop - REACH :]] for frames in joined], REACH


class _Side:
    """What the samples alone tell about the input, or about the output."""

    def __init__(self, framing: Framing, channels: int, levels_only: bool) -> None:
        self.moments = Moments(framing, channels)
        self._rate, self._channels, self._frames = framing.rate, channels, 0
        self._details = None if levels_only else (Peaks(), Spectrum(framing.rate, channels))

    def add(self, block: NDArray[Any]) -> NDArray[np.float64]:
        self._frames += len(block)
        for detail in self._details if self._details and len(block) else ():
            detail.add(block)
        return self.moments.add(block)

    def figures(self) -> Measurement:
        figures = Measurement(self._frames / self._rate, self._rate, self._channels)
        if not (self._details and self._frames):
            return figures
        peaks, spectrum = self._details
        figures = replace(
            figures, peak_db=decibels(peaks.peak**2), clipped_share=peaks.clipped_share
        )
        if not peaks.peak:
            return figures
        hum, bandwidth = spectrum.hum_hz(), spectrum.bandwidth_hz()
        notes = ["under a second is too short to look for hum"] * (hum is None)
        notes += ["there is too little sound to find the bandwidth"] * (bandwidth is None)
        return replace(figures, bandwidth_hz=bandwidth, hum_hz=hum, notes=tuple(notes))


def _with_levels(figures: Measurement, speech: float | None, noise: float | None) -> Measurement:
    snr_db = decibels(speech / noise) if speech and noise else None
    return replace(figures, speech_db=decibels(speech), noise_db=decibels(noise), snr_db=snr_db)


def _checked(audio: Any) -> NDArray[Any]:
    audio = as_audio(audio)
    check_samples(audio)  # all of it, so that an error names the right place
    return np.asarray(audio)


def _blocks(audio: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """(frames, channels) of floats, with full scale at 1."""
    audio, scale = audio if audio.ndim == 2 else audio[:, None], full_scale(audio.dtype)
    frames = _BLOCK_SAMPLES // audio.shape[1]
    for start in range(0, len(audio), frames):
        block = audio[start : start + frames]
        yield block / scale if scale else block
