"""The disk cache of object code.

Whoever can write an entry can run code in every process that loads it. So anyone may read the
cache, but a process loads only what was written by someone who could alter its code anyway.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import stat
import sys
from functools import cache
from pathlib import Path

import llvmlite
import platformdirs

from unhiss.native.bounds import IS_CHECKED
from unhiss.native.target import processor

_DIGEST_BYTES = hashlib.sha256().digest_size


@cache
def folder() -> Path:
    """Where object code is kept. The name changes with the processor and the package's source."""
    key = llvmlite.__version__, processor(), IS_CHECKED, source_digest(Path(__file__).parents[1])
    root = os.environ.get("UNHISS_CACHE_DIR") or platformdirs.user_cache_dir("unhiss")
    return Path(root) / hashlib.sha256(repr(key).encode()).hexdigest()[:16]


def source_digest(package: Path) -> str:
    """A hash of every module under `package`: a kernel, or a constant of one, may be in any."""
    digest = hashlib.sha256()
    for parent, folders, names in os.walk(package):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        for name in sorted(name for name in names if name.endswith(".py") and name[0] != "."):
            with open(os.path.join(parent, name), "rb", buffering=0) as file:
                digest.update(file.read())
    return digest.hexdigest()


def read(symbol: str) -> bytes | None:
    """The cached code, unless it is missing, damaged or not to be trusted."""
    with contextlib.suppress(OSError), open(folder() / f"{symbol}.o", "rb", opener=_open) as file:
        if _is_trusted(os.fstat(file.fileno())):
            digest, code = file.read(_DIGEST_BYTES), file.read()
            if digest == _digest(symbol, code):
                return code
    return None


def write(symbol: str, code: bytes) -> None:
    """Keep `code` if the folder can be written. If not, each process compiles anew."""
    draft = folder() / f"{os.urandom(8).hex()}.part"
    with contextlib.suppress(OSError):
        folder().parent.mkdir(mode=0o755, parents=True, exist_ok=True)
        folder().mkdir(mode=0o755, exist_ok=True)
        try:
            with open(draft, "xb", opener=_open) as file:
                file.write(_digest(symbol, code) + code)
            draft.replace(folder() / f"{symbol}.o")
        finally:
            draft.unlink(missing_ok=True)


def _open(path: str, flags: int) -> int:
    """Follow no link and wait at no FIFO. A new file is for its owner alone to write."""
    if sys.platform != "win32":
        flags |= os.O_NOFOLLOW | os.O_NONBLOCK
    return os.open(path, flags, 0o644)


def _is_trusted(status: os.stat_result) -> bool:
    """Whether only root, this user or the owner of the package can have written a file."""
    if sys.platform == "win32":  # The folder's access list decides, and a user's own is private.
        return True
    owners = 0, os.geteuid(), os.stat(__file__).st_uid
    return status.st_uid in owners and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _digest(symbol: str, code: bytes) -> bytes:
    """It covers the entry's place, so that one entry cannot be renamed to stand for another."""
    return hashlib.sha256(f"{folder().name}/{symbol}/".encode() + code).digest()
