"""Saving live audio. It cannot be recorded again, so unlike other outputs it is written in place:
after a crash or on a full disk, the file holds what came before."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from unhiss.errors import InputError
from unhiss.files import atomic
from unhiss.files.identity import is_among
from unhiss.files.kinds import KINDS
from unhiss.files.recording import Recording, Track
from unhiss.files.wave.writer import write_pcm

BITS = 24


def check_target(path: Path, overwrite: bool, inputs: list[object]) -> None:
    """Fail before the microphone opens. `inputs` may name files that must survive."""
    if path.suffix.lower() != ".wav":
        raise InputError(f"{path}: live audio is recorded as WAV, so end the name in .wav")
    if is_among(path, inputs):
        raise InputError(f"{path} is an input, which is never overwritten: choose another name")
    atomic.check_target(path, overwrite)


@contextmanager
def recording(
    path: Path, rate: int, channels: int, overwrite: bool
) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that appends a block. Until the end, the header says "length unknown"."""
    track = Track(rate, channels, None, "pcm", BITS, lambda: iter(()))
    source = Recording(None, KINDS["raw"], [track], [])
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with (
            open(path, "w+b" if overwrite else "x+b") as file,
            write_pcm(file, KINDS["wav"], source, seekable=True) as write,
        ):

            def append(block: np.ndarray) -> None:
                write(0, block)
                file.flush()

            yield append
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
