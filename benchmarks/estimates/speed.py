"""python -m benchmarks.estimates.speed: measuring beside cleaning with `learned`, on Linux."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np
import soundfile
from scipy import signal

import unhiss
from benchmarks.estimates.mixtures import RATES
from benchmarks.measuring import cpu_seconds, print_table
from unhiss.sample import SAMPLE

COMMANDS = {
    "`enhance -q`": "enhance {} -o out/{} -q --preset learned",
    "`measure`": "measure {} -q --csv out/figures.csv",
    "`enhance --csv`": "enhance {} -o out/{} -q --preset learned --csv out/log.csv",
}

# A child's peak memory starts from its parent's, so a small process stands between.
_STARTER = """
import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(bool(status))
"""


@click.command()
@click.option("--files", default=10_000, help="Files of 1 s in the folder.")
@click.option("--jobs", default=1, help="Workers for the folder.")
def main(files: int, jobs: int) -> None:
    """Print each command's CPU seconds, start-up included, and its largest process's memory."""
    audio, rate = soundfile.read(SAMPLE, dtype="int16")
    arrays = (
        [f"{seconds} s", *_array_row(audio[rate:], rate, seconds)] for seconds in (1, 10, 100)
    )
    header = ["Array", *(f"{each // 1000} kHz" for each in RATES)]
    print_table("`unhiss.measure` over `unhiss.enhance`, in CPU time", header, arrays)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        soundfile.write(folder / "second.wav", audio[rate : 2 * rate], rate)
        with soundfile.SoundFile(folder / "hour.wav", "w", rate, 1) as file:
            for _ in range(60):
                file.write(np.resize(audio, 60 * rate))
        (folder / "many").mkdir()
        for number in range(files):
            shutil.copy(folder / "second.wav", folder / "many" / f"{number}.wav")
        cases = {"1 s": ("second.wav", 7), "1 h": ("hour.wav", 1), f"{files:,} × 1 s": ("many", 1)}
        rows = ([title, *_row(folder, *case, jobs)] for title, case in cases.items())
        print_table(f"{rate} Hz, mono WAV", ["Input", *COMMANDS], rows)


def _array_row(audio: np.ndarray, own_rate: int, seconds: int) -> Iterator[str]:
    """The two take turns, and the median of their ratios counts."""
    for rate in RATES:
        array = np.resize(signal.resample_poly(audio / 32768, rate, own_rate), seconds * rate)
        array = array.astype(np.float32)
        measure = partial(unhiss.measure, array, rate)
        enhance = partial(unhiss.enhance, array, rate, preset="learned")
        ratios = [cpu_seconds(measure) / cpu_seconds(enhance) for _ in range(3 + 60 // seconds)]
        yield f"{np.median(ratios):.2f}"


def _row(folder: Path, source: str, repeats: int, jobs: int) -> list[str]:
    """The commands take turns, and each one's best run counts."""
    titles = list(COMMANDS)[: 2 if source == "many" else None]
    commands = [f"{COMMANDS[title].replace('{}', source)} --jobs {jobs}" for title in titles]
    runs = np.array([[_run(command, folder) for command in commands] for _ in range(repeats)])
    cells = (f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in runs.min(axis=0))
    return list((dict.fromkeys(COMMANDS, "") | dict(zip(titles, cells, strict=True))).values())


def _run(command: str, folder: Path) -> tuple[float, float]:
    shutil.rmtree(folder / "out", ignore_errors=True)
    arguments = [sys.executable, "-S", "-c", _STARTER, sys.executable, "-m", "unhiss"]
    done = subprocess.run(
        [*arguments, *command.split()], cwd=folder, capture_output=True, check=True
    )
    seconds, kilobytes = map(float, done.stdout.split())
    return seconds, kilobytes / 1024


if __name__ == "__main__":
    main()
