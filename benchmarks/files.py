"""What the command costs on files: memory, time against length, cores, and a huge folder.

    python benchmarks/files.py length          # a 30-minute 48 kHz file, and ten times that
    python benchmarks/files.py first           # a 30-minute file in the run that compiles
    python benchmarks/files.py cores FOLDER    # a corpus on one core and on two
    python benchmarks/files.py start           # a folder of 100,000 files

Each runs `unhiss enhance` as a user would, in a temporary folder. Linux only. Formats other
than WAV are made with ffmpeg.
"""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import psutil

ENHANCE = [sys.executable, "-m", "unhiss", "enhance", "--quiet"]
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
PICTURE = ["-f", "lavfi", "-i", "testsrc=s=640x360:r=30:d=60"]
# A child's peak memory starts from its parent's, so this process leaves numpy to a helper.
GENERATE = """
import sys, numpy as np, soundfile
path, seconds, rate, channels = sys.argv[1], *map(int, sys.argv[2:])
time = np.arange(rate)[:, None] / rate
voice = sum(np.sin(2 * np.pi * 140 * k * time) / k for k in range(1, 20)) * (time < 0.6)
random = np.random.default_rng(0)
with soundfile.SoundFile(path, "w", rate, channels) as file:
    for _ in range(seconds):
        file.write(0.1 * voice + 0.02 * random.standard_normal((rate, channels), np.float32))
"""


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, workers included
    memory: float  # MB at the peak, of the largest process
    together: float  # MB at the peak, of all processes, with shared pages counted once (PSS)


def generate(path: Path, seconds: int, rate: int, channels: int = 1) -> Path:
    """Write a buzz in noise. A compressed file repeats one minute, and a video has a picture."""
    if path.suffix == ".wav":
        numbers = map(str, (seconds, rate, channels))
        subprocess.run([sys.executable, "-c", GENERATE, path, *numbers], check=True)
        return path
    sound = generate(path.with_name("minute.wav"), 60, rate, channels)
    minute = sound.with_suffix(path.suffix)
    picture = PICTURE if path.suffix in (".mp4", ".mov", ".mkv", ".webm") else []
    subprocess.run([*FFMPEG, *picture, "-i", sound, minute], check=True)
    # A FLAC frame states its position, so it cannot be repeated as it is.
    source = [sound] if path.suffix == ".flac" else [minute, "-c", "copy"]
    repeat = ["-stream_loop", "-1", "-i", *source, "-t", str(seconds)]
    subprocess.run([*FFMPEG, *repeat, path], check=True)
    return path


def measure(*arguments: object, watch: bool = False, **options: object) -> Cost:
    """Run the command once. `watch` follows its memory, and `options` are those of `Popen`."""
    began = time.perf_counter()
    process = psutil.Popen([*ENHANCE, *map(str, arguments)], **options)
    own = libraries = together = 0
    while not (ended := os.wait4(process.pid, os.WNOHANG if watch else 0))[0]:
        with suppress(psutil.Error):  # A process may end while it is looked at.
            sizes = [each.memory_full_info() for each in (process, *process.children())]
            own = max(own, sizes[0].rss - sizes[0].shared)
            libraries = max(libraries, sizes[0].shared)
            together = max(together, sum(size.pss for size in sizes))
        time.sleep(0.05)
    _, status, usage = ended
    if status:
        raise click.ClickException("unhiss failed")
    # In a long run the system may page out idle library code, which would hide as much growth.
    memory = max(usage.ru_maxrss * 1024, own + libraries)
    wall = time.perf_counter() - began
    return Cost(wall, usage.ru_utime + usage.ru_stime, memory / 1e6, together / 1e6)


@contextmanager
def workspace() -> Iterator[Path]:
    """A temporary folder with `short.wav`, and the kernels for every rate in the cache."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        generate(folder / "short.wav", 1, 16000)
        measure(generate(folder / "wide.wav", 1, 48000), "-o", folder / "first.wav")
        yield folder


@click.group()
def main() -> None:
    """Measure `unhiss enhance` on files."""


def file_options(command):
    """The options that describe the generated file."""
    command = click.option("--minutes", default=30, show_default=True)(command)
    command = click.option("--channels", default=1, show_default=True)(command)
    return click.option("--format", "end", default="wav", show_default=True)(command)


@main.command()
@file_options
@click.option("--times", default=10, show_default=True)
def length(minutes: int, channels: int, end: str, times: int) -> None:
    """Peak memory and time for one second, for `--minutes`, and for `--times` as long."""
    with workspace() as folder:
        costs = []
        print("| Audio | Peak memory | CPU time | Wall time |\n|---|---|---|---|")
        for seconds in (1, 60 * minutes, 60 * minutes * times):
            source = generate(folder / f"in.{end}", seconds, 48000, channels)
            cost = measure(source, "-o", folder / f"out.{end}", "--overwrite", watch=True)
            print(f"| {seconds} s | {cost.memory:.0f} MB | {cost.cpu:.2f} s | {cost.wall:.2f} s |")
            costs.append(cost.cpu)
    ratio = (costs[2] - costs[0]) / (costs[1] - costs[0])
    print(f"Start-up aside, {times} times the length takes {ratio:.1f} times the CPU time.")


@main.command()
@file_options
def first(minutes: int, channels: int, end: str) -> None:
    """Peak memory with an empty cache, of the command and its compiler together."""
    with tempfile.TemporaryDirectory() as name:
        source = generate(Path(name, f"in.{end}"), 60 * minutes, 48000, channels)
        empty = os.environ | {"UNHISS_CACHE_DIR": name}
        cost = measure(source, "-o", source.with_stem("out"), watch=True, env=empty)
    print(f"Largest process: {cost.memory:.0f} MB. All together: {cost.together:.0f} MB.")


@main.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False))
@click.option("--repeats", default=7, show_default=True)
def cores(corpus: str, repeats: int) -> None:
    """Wall time for CORPUS on one core and on two. It needs two idle cores."""
    available = sorted(os.sched_getaffinity(0))
    if len(available) < 2:
        raise click.ClickException("this needs two cores")
    runs: dict[tuple[int, bool], list[Cost]] = {}
    with workspace() as folder:
        (folder / "one").mkdir()
        shutil.copy(folder / "short.wav", folder / "one")
        for _ in range(repeats):
            for count in (1, 2):
                for whole, source in [(False, folder / "one"), (True, corpus)]:
                    pin = partial(os.sched_setaffinity, 0, available[:count])
                    cost = measure(source, "-o", folder / "out", preexec_fn=pin)
                    runs.setdefault((count, whole), []).append(cost)
                    shutil.rmtree(folder / "out")
    wall = {key: statistics.median(cost.wall for cost in costs) for key, costs in runs.items()}
    print("| Cores | Start-up | The corpus | Start-up aside | CPU time |\n|---|---|---|---|---|")
    work = {count: wall[count, True] - wall[count, False] for count in (1, 2)}
    for count in (1, 2):
        cpu = statistics.median(cost.cpu for cost in runs[count, True])
        times = (wall[count, False], wall[count, True], work[count], cpu)
        print(f"| {count} | " + " | ".join(f"{each:.2f} s" for each in times) + " |")
    print(f"Two cores are {work[1] / work[2]:.2f} times as fast (medians of {repeats} runs).")


@main.command()
@click.option("--files", default=100_000, show_default=True)
@click.option("--repeats", default=5, show_default=True)
def start(files: int, repeats: int) -> None:
    """The time until the first output, for a folder of one file and for one of `--files`."""
    with workspace() as folder:
        for count in (1, files):
            (source := folder / f"in{count}").mkdir()
            for number in range(count):
                if number % 50_000 == 0:  # File systems limit the links to one file.
                    original = shutil.copy(folder / "short.wav", folder / f"{count}-{number}")
                os.link(original, source / f"{number:07}.wav")
            waits = [_first_output(source, folder / "out") for _ in range(repeats)]
            print(f"{count} files: the first output after {statistics.median(waits):.2f} s")


def _first_output(source: Path, output: Path) -> float:
    began = time.perf_counter()
    with subprocess.Popen([*ENHANCE, source, "-o", output], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (output / f"{0:07}.wav").exists():
            time.sleep(0.005)
        wait = time.perf_counter() - began
        process.terminate()
    shutil.rmtree(output)
    return wait


if __name__ == "__main__":
    main()
