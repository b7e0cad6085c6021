"""One run of a microphone through a `Stream`, to a speaker, a file or both."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from unhiss.arrays import Aligned
from unhiss.errors import InputError, UnhissError
from unhiss.integrations.live.devices import Device, check_channels, running
from unhiss.integrations.live.recorder import check_target, recording
from unhiss.integrations.live.speaker import Speaker
from unhiss.stream import Stream

TICK_S = 0.1  # between two looks at the callbacks' work
PATIENCE_S = 3.0  # a device that does nothing for this long is gone
BACKLOG_S = 120.0  # the most audio that waits for a slow disk


@dataclass(frozen=True)
class Status:
    """Peaks are those since the last status, with full scale at 1."""

    seconds: float
    input_peak: float
    output_peak: float
    dropouts: int


class Session:
    """Checks and warms up everything when it is made. `run` then opens the devices."""

    def __init__(
        self,
        microphone: Device,
        speaker: Device | None,
        path: Path | None,
        *,
        channels: int,
        block_ms: float,
        seconds: float | None,
        overwrite: bool,
        **options: Any,
    ) -> None:
        check_channels(microphone, channels)
        if seconds is not None and not 0 < seconds < math.inf:
            raise InputError(f"the duration must be a positive number of seconds, not {seconds}")
        if not 1 <= block_ms <= 100:
            raise InputError(f"a block must be from 1 to 100 ms, not {block_ms}")
        if path:
            check_target(path, overwrite, [options.get("noise"), options.get("prior")])
        rate = microphone.rate
        self._microphone, self._path, self._overwrite = microphone, path, overwrite
        self._block = round(rate * block_ms / 1000)
        self._speaker = speaker and Speaker(speaker, rate, channels, self._block)
        self.stream = Stream(rate, channels, **options)
        self.stream.process(np.zeros((self._block, channels), np.float32))
        self.stream.reset()
        self._aligned = Aligned(self.stream)  # so that the file starts on time

        self._wanted = None if seconds is None else max(round(seconds * rate), 1)
        self._frames = self._lost = self._dropouts = 0
        self._peaks = (0.0, 0.0)
        self._unsaved: deque[np.ndarray] = deque()
        self._backlog = round(BACKLOG_S * rate / self._block)
        self._failure: Exception | None = None
        self._stopped = False

    def stop(self) -> None:
        """Make `run` return. Any thread or signal handler may call this."""
        self._stopped = True

    def run(self, show: Callable[[Status], object]) -> Status:
        """Run until stopped or out of time, and call `show` ten times a second."""
        stream, speaker = self.stream, self._speaker
        with ExitStack() as files:
            with ExitStack() as devices:
                if speaker:
                    devices.enter_context(speaker.running())
                latency = "low" if speaker else "high"  # a recording can afford safer buffers
                devices.enter_context(
                    running(self._microphone, stream.channels, self._block, self._hear, latency)
                )
                # Only now, so that a device that does not open costs no older file.
                save = None
                if self._path:
                    file = recording(self._path, stream.rate, stream.channels, self._overwrite)
                    save = files.enter_context(file)
                self._watch(save, show)
            self._unsaved.append(self._aligned.flush())
            self._save(save)
        if self._failure:
            raise self._failure
        return self._status()

    def _hear(self, block: np.ndarray, frames: int, times: Any, status: Any) -> None:
        """The microphone's callback. It waits for nothing, so a backlog drains at once."""
        if self._stopped:
            return
        try:
            if self._wanted is not None:
                block = block[: self._wanted - self._frames]
            cleaned = heard = self._aligned.process(block)
            if early := len(block) - len(cleaned):  # A part of a block would wait for a whole turn.
                heard = np.pad(cleaned, ((early, 0), (0, 0)))
            if self._speaker:
                self._speaker.play(heard)
            if len(self._unsaved) < self._backlog:
                self._unsaved.append(cleaned)
            else:
                self._lost += 1
            self._lost += status.input_overflow
            # Summed here, so that the speaker's running dry after the end does not count.
            self._dropouts = self._lost + (self._speaker.dropouts if self._speaker else 0)
            noisy, clean = self._peaks
            self._peaks = max(noisy, np.abs(block).max()), max(clean, np.abs(heard).max())
            self._frames += len(block)
            if self._frames == self._wanted:
                self.stop()
        except Exception as error:  # PortAudio would only print it
            self._fail(error)

    def _watch(
        self, save: Callable[[np.ndarray], None] | None, show: Callable[[Status], object]
    ) -> None:
        # Ticks are counted, not timed: a suspended computer has not lost its devices.
        seen: dict[Device, tuple[int, int]] = {}
        tick = 0
        while not self._stopped:
            time.sleep(TICK_S)
            tick += 1
            self._save(save)
            show(self._status())
            progress = {self._microphone: self._frames}
            if self._speaker:
                progress[self._speaker.device] = self._speaker.blocks
            for device, count in progress.items():
                if device not in seen or seen[device][0] != count:
                    seen[device] = count, tick
                elif (tick - seen[device][1]) * TICK_S > PATIENCE_S:
                    self._fail(UnhissError(f"the device {device.name} stopped: is it unplugged?"))

    def _save(self, save: Callable[[np.ndarray], None] | None) -> None:
        blocks = [self._unsaved.popleft() for _ in range(len(self._unsaved))]
        if save and blocks:
            save(np.concatenate(blocks))

    def _status(self) -> Status:
        (noisy, clean), self._peaks = self._peaks, (0.0, 0.0)
        return Status(self._frames / self.stream.rate, float(noisy), float(clean), self._dropouts)

    def _fail(self, error: Exception) -> None:
        self._failure = self._failure or error
        self.stop()
