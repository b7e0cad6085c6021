"""Every preset and method through every interface, at several lengths, rates and channel counts."""

from __future__ import annotations

import subprocess
import tempfile
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import soundfile

import unhiss
from benchmarks.measuring import cpu_seconds, print_table
from benchmarks.speed.commands import UNHISS
from benchmarks.speed.material import METHODS, label, speech
from benchmarks.tools import PRESETS
from unhiss.analysis import analyze_blocks
from unhiss.evaluation.pairing import pair_files
from unhiss.evaluation.scoring import score_pair
from unhiss.prior import fit_prior
from unhiss.report import write_report

HEADER = ["array", "stream", "file", "folder", "pipe", "analyze", "report"]


def _doors(audio: Any, rate: int, folder: Path, options: dict[str, Any]) -> list[Any]:
    """In the order of `HEADER`. The stream takes 20 ms blocks; the pipe is a process of its own."""
    source, channels = folder / "in" / "a.wav", audio.size // len(audio)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]

    def stream() -> None:
        process = unhiss.Stream(rate, channels, **options).process
        deque(map(process, audio.reshape(-1, rate // 50, channels)), 0)

    def pipe() -> None:
        with source.open("rb") as data:
            command = [*UNHISS, "enhance", "-", "-o", "-", *flags]
            subprocess.run(command, stdin=data, stdout=subprocess.DEVNULL, check=True)

    return [
        lambda: unhiss.enhance(audio, rate, **options),
        None if options.get("preset") == "studio" else stream,
        lambda: unhiss.enhance_file(source, folder / "a.wav", overwrite=True, **options),
        lambda: unhiss.enhance_files(source.parent, folder / "out", overwrite=True, **options),
        pipe,
        lambda: deque(analyze_blocks([audio], rate, channels, **options), 0),
        lambda: write_report(source, folder / "a.html", overwrite=True, **options),
    ]


def grid(cases: list[tuple[int, int, int]]) -> None:
    """Presets run on each (seconds, rate, channels). Other methods run on 60 s of 16 kHz mono."""
    others = []

    def rows(folder: Path) -> Iterator[list[str]]:
        (folder / "in").mkdir()
        source = folder / "in" / "a.wav"
        for case in cases:
            seconds, rate, channels = case
            audio, name = speech(*case), f"{seconds} s, {rate / 1000:g} kHz × {channels}"
            soundfile.write(source, audio, rate)
            presets = [{"preset": preset} for preset in PRESETS]
            for options in presets + METHODS * (case == (60, 16000, 1)):
                unhiss.analyze(audio[:1000], rate, **options)  # builds the tables, untimed
                doors = _doors(audio, rate, folder, options)
                speeds = (f"{seconds / cpu_seconds(door):,.0f}" if door else "" for door in doors)
                yield [name, label(options), *speeds]
            (pair,) = pair_files(source, folder / "a.wav")
            jobs = (lambda: score_pair(pair), lambda: fit_prior([source]))  # noqa: B023
            others.append([name, *(f"{seconds / cpu_seconds(job):,.0f}" for job in jobs)])

    with tempfile.TemporaryDirectory() as folder:
        print_table("Times real time", ["Audio", "Method", *HEADER], rows(Path(folder)))
    print_table("Times real time", ["Audio", "evaluate", "fit-prior"], others)
