"""Small blocks at 16 kHz, where the cost of each call decides."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import unhiss
from benchmarks.measuring import cpu_seconds, print_table
from benchmarks.speed.material import speech
from benchmarks.tools import PRESETS, Job, frames, rnnoise, rnnoise_step, webrtc

RATE = 16000
STREAMS = {"learned": 150, "classic": 1000, "RNNoise": 25}  # run at once, so that caches miss


def blocks() -> None:
    audio = speech(60, RATE)

    def in_blocks(**options: Any) -> Job:
        process, parts = unhiss.Stream(RATE, **options).process, list(frames(audio, 160))
        return Job(lambda: [process(part) for part in parts])

    jobs: dict[str, Callable[[], Job]] = {
        **{name: lambda name=name: in_blocks(preset=name) for name in PRESETS if name != "studio"},
        "learned, delay_ms=8": lambda: in_blocks(preset="learned", delay_ms=8),
        "classic, delay_ms=8": lambda: in_blocks(preset="classic", delay_ms=8),
        "WebRTC": lambda: webrtc(audio, RATE),
        "RNNoise": lambda: rnnoise(audio, RATE),
    }
    best = ((name, min(cpu_seconds(job().run) for _ in range(3))) for name, job in jobs.items())
    rows = ([name, f"{seconds / 6000 * 1e6:.1f}", f"{60 / seconds:,.0f}"] for name, seconds in best)
    print_table("10 ms blocks of int16 at 16 kHz", ["Tool", "µs a block", "Times real time"], rows)


def streams() -> None:
    def rows() -> Iterator[list[str]]:
        for name in STREAMS:  # each in a new process, whose growth is then the streams' memory
            command = [sys.executable, "-m", __name__, name]
            yield [name, *subprocess.check_output(command, text=True).split()]

    header = ["Tool", "Streams run", "Streams a core holds", "kB a stream", "99.9th percentile, µs"]
    print_table("Simultaneous 16 kHz streams in 20 ms blocks", header, rows())


def _resident_kb() -> int:
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0])


def _serve(name: str) -> None:
    def new() -> Callable[[Any], Any]:
        if name != "RNNoise":
            return unhiss.Stream(RATE, preset=name).process
        step = rnnoise_step()
        return lambda block: (step(block[:480]), step(block[480:]))

    rate = 48000 if name == "RNNoise" else RATE
    parts, count = list(frames(speech(60, rate), rate // 50)), STREAMS[name]
    times = np.ones((max(100, 20000 // count), count))
    new()(parts[0])
    before = _resident_kb()
    running = [new() for _ in range(count)]
    for i, process in enumerate(running):
        for part in parts[: 4 + i % 4]:  # staggered, as calls that began at different times are
            process(part)
    started = time.process_time()
    for tick, row in enumerate(times):
        for i, process in enumerate(running):
            start = time.perf_counter()
            process(parts[(tick + 37 * i) % len(parts)])
            row[i] = time.perf_counter() - start
    held = 0.02 * times.size / (time.process_time() - started)
    memory = (_resident_kb() - before) / count
    print(f"{count:,} {held:,.0f} {memory:.0f} {np.percentile(times, 99.9) * 1e6:,.0f}")


if __name__ == "__main__":
    _serve(sys.argv[1])
