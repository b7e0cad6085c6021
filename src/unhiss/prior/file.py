"""The stored form of a prior, fitted or learned: a versioned NumPy archive with no pickle."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from unhiss.errors import InputError

FORMAT = "unhiss-prior"
VERSIONS = {"fitted": 1, "network": 2, "studio": 1}  # the newest format of each kind
MAX_BYTES = 64 << 20
_MAX_VALUE = 1e6  # far above any weight, frequency or level, and safe to square in float32
DATA = Path(__file__).parent / "data"


def write(path: str | os.PathLike[str], kind: str, arrays: Mapping[str, Any]) -> None:
    """Store `arrays` under exactly this name."""
    with open(path, "wb") as file:
        np.savez(file, format=FORMAT, version=VERSIONS[kind], kind=kind, **arrays)


def read(path: str | os.PathLike[str]) -> tuple[str, int, dict[str, Any]]:
    """The kind, the format's version and the arrays that `write` stored."""
    name = os.fspath(path)
    try:
        arrays = _unpack(path)
        if str(arrays.pop("format", None)) != FORMAT:
            raise ValueError("it is some other archive")
        version, kind = arrays.pop("version"), str(arrays.pop("kind"))
        if version.shape or version.dtype.kind not in "iu" or version < 1:
            raise ValueError(f"there is no format {version}")
        newest = VERSIONS.get(kind, max(VERSIONS.values()))
        if version <= newest:
            _check(kind, arrays)
    except Exception as error:  # zipfile and numpy have a dozen ways to refuse a damaged file
        cause = "it states more data than it holds" if isinstance(error, MemoryError) else error
        raise InputError(
            f"{name} cannot be read as a prior ({cause}): make one with unhiss fit-prior"
        ) from error
    if version > newest:
        raise InputError(f"{name} is a prior of format {version}: upgrade unhiss")
    return kind, int(version), arrays


def _unpack(path: str | os.PathLike[str]) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES >> 20} MiB")
    with np.load(path, allow_pickle=False) as stored:
        return dict(stored)


def _check(kind: str, arrays: Mapping[str, Any]) -> None:
    if kind not in VERSIONS:
        raise ValueError(f"its kind, {kind!r}, is unknown")
    for name, array in arrays.items():
        if array.dtype.kind not in "fiub":
            raise ValueError(f"{name} does not hold real numbers")
        if not (np.abs(array.astype(float)) <= _MAX_VALUE).all():
            raise ValueError(f"{name} holds NaN, infinity or an absurd value")
