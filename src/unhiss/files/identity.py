"""Telling whether two paths lead to one file or folder."""

from __future__ import annotations

import os
import stat
import unicodedata
from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import Any

# Devices that give "a.wav" and "A.wav", which are one file, two inode numbers: exFAT under FUSE.
_numbered_by_spelling: set[int] = set()


def identity(path: str | os.PathLike[str]) -> Hashable:
    """A value that is equal for all names of a file or folder: links, mounts, other letter case.

    A path that does not exist yet is known by its folder and its name, in whatever case.
    """
    real = os.path.realpath(path)
    try:
        status = os.stat(path)
    except OSError:
        parent, name = os.path.split(real)
        return (identity(parent), folded(name)) if name else real
    # On Windows, some network and cloud drives number every file 0.
    if not status.st_ino or _is_numbered_by_spelling(real, status.st_dev):
        return status.st_dev, folded(real)
    return status.st_dev, status.st_ino


def is_among(place: object, others: Iterable[object]) -> bool:
    """Whether a path or a stream is the same file as one of `others`, under whatever name."""
    own = _identities(place)
    return any(own & _identities(other) for other in others)


def _identities(place: Any) -> set[Hashable]:
    """What a path or a stream is known by. Pipes and devices may be shared, and have nothing."""
    is_path = isinstance(place, str | os.PathLike)
    found = {identity(place)} if is_path else set()
    try:
        status = os.stat(place if is_path else place.fileno())
    except (OSError, AttributeError, ValueError):
        return found
    if status.st_ino:  # All that a stream has.
        found.add((status.st_dev, status.st_ino))
    return found if stat.S_ISREG(status.st_mode) else set()


def folded(name: str) -> str:
    """`name` without the differences that a disk may ignore: letter case and Unicode form."""
    return unicodedata.normalize("NFD", name).casefold()


def _is_numbered_by_spelling(real: str, device: int) -> bool:
    parent, name = os.path.split(real)
    while name and name == name.swapcase():
        parent, name = os.path.split(parent)
    if name and device not in _numbered_by_spelling:
        spellings = {name, name.swapcase()}
        with suppress(OSError):
            one, other = (os.lstat(os.path.join(parent, each)) for each in spellings)
            if one.st_ino != other.st_ino and not spellings <= set(os.listdir(parent)):
                _numbered_by_spelling.add(one.st_dev)
    return device in _numbered_by_spelling
