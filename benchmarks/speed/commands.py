"""Whole commands, from the start of the process to its end, by the wall clock."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import soundfile

from benchmarks.measuring import print_table
from benchmarks.speed.material import speech
from benchmarks.tools import afftdn_commands, noisered_commands

UNHISS = [sys.executable, "-m", "unhiss"]


def _enhance(source: Path, *flags: str) -> list[list[Any]]:
    return [
        [*UNHISS, "enhance", "-q", source, "-o", source.with_stem("out"), "--overwrite", *flags]
    ]


def _seconds(commands: list[list[Any]], repeats: int, **environment: str) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        for command in commands:
            subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def long_file() -> None:
    rows: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.wav"), Path(folder, "out.wav")
        tools = {
            f"unhiss {name}": _enhance(source, "--preset", name, "--jobs", "1")
            for name in ("studio", "learned", "classic")
        }
        tools["ffmpeg afftdn"] = afftdn_commands(source, target)
        tools["sox noisered"] = noisered_commands(source, target)
        for rate in (16000, 48000):
            soundfile.write(source, speech(1800, rate), rate)
            for name, commands in tools.items():
                rows.setdefault(name, [name]).append(f"{_seconds(commands, 3):.2f}")
    header = ["Command", "16 kHz", "48 kHz"]
    print_table("Seconds for a 30-minute mono WAV, the median of three", header, rows.values())


def two_cores() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, minutes, channels in (("a.wav", 30, 1), ("a.mp3", 10, 2)):
            source = Path(folder, name)
            soundfile.write(
                source.with_suffix(".flac"), speech(60 * minutes, 48000, channels), 48000
            )
            rate = ["-b:a", "192k"] if name.endswith("mp3") else []
            convert = [
                "ffmpeg",
                "-v",
                "error",
                "-y",
                "-i",
                source.with_suffix(".flac"),
                *rate,
                source,
            ]
            subprocess.run(convert, check=True)
            one, two = (_seconds(_enhance(source, "--jobs", jobs), 1) for jobs in "12")
            label = f"{minutes} minutes of {'stereo MP3' if channels > 1 else 'mono WAV'}"
            rows.append([label, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}"])
    print_table("Seconds for one file at 48 kHz", ["File", "One core", "Two", "Ratio"], rows)


def start_up() -> None:
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(source := Path(folder, "in.wav"), speech(3, 48000), 48000)
        cache = {"UNHISS_CACHE_DIR": folder}
        times = {
            "The first run, which compiles": _seconds(_enhance(source), 1, **cache),
            "Cleaning a 3 s WAV at 48 kHz": _seconds(_enhance(source), 9, **cache),
            "`unhiss --help`": _seconds([[*UNHISS, "--help"]], 9),
            "`import numpy, soundfile`": _seconds(
                [[sys.executable, "-c", "import numpy, soundfile"]], 9
            ),
        }
    print_table(
        "Start-up", ["Command", "Seconds"], ([name, f"{t:.2f}"] for name, t in times.items())
    )
