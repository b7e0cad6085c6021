"""Match the recordings of two folders by name."""

from __future__ import annotations

import os
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from unhiss.errors import InputError
from unhiss.files import find_audio
from unhiss.files.identity import identity
from unhiss.files.kinds import EXTENSIONS, extension


class Pair(NamedTuple):
    """Two files of one name. A file without a partner has None on the other side."""

    name: str
    first: Path | None
    second: Path | None


def pair_files(first: str | os.PathLike[str], second: str | os.PathLike[str]) -> list[Pair]:
    """Two files as one pair, or every audio file under two folders, sorted by name.

    Files match by their path inside the folder. `a.flac` matches `a.wav` if there is no other `a`.
    """
    left, right = Path(first), Path(second)
    for path in (left, right):
        if not path.exists():
            raise InputError(f"{path} does not exist")
    if left.is_dir() != right.is_dir():
        raise InputError(f"give two files or two folders, not one of each: {left} and {right}")
    if not left.is_dir():
        return [Pair(right.name, left, right)]

    lefts, rights = _by_stem(left, right), _by_stem(right, left)
    pairs = []
    for stem in lefts.keys() | rights.keys():
        ours, theirs = lefts[stem], rights[stem]
        if len(ours) == len(theirs) == 1:
            (name,) = theirs
            pairs.append(Pair(name, *ours.values(), *theirs.values()))
        else:
            pairs += [Pair(name, ours.get(name), theirs.get(name)) for name in ours | theirs]
    return sorted(pairs, key=lambda pair: pair.name)


def _by_stem(folder: Path, other: Path) -> defaultdict[str, dict[str, Path]]:
    """The audio under `folder` by stem and name, less the `other` folder if that lies inside."""
    excluded = identity(other)
    files: defaultdict[str, dict[str, Path]] = defaultdict(dict)
    for path in find_audio(folder):
        relative = path.relative_to(folder)
        if any(identity(folder / parent) == excluded for parent in relative.parents[:-1]):
            continue
        # macOS spells accented names in another Unicode form than other systems do.
        bare = relative.with_suffix("") if extension(path) in EXTENSIONS else relative
        stem = unicodedata.normalize("NFC", bare.as_posix())
        files[stem][relative.as_posix()] = path
    if not files:
        raise InputError(f"{folder} holds no audio files")
    return files
