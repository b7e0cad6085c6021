"""The disk cache of object code."""

from __future__ import annotations

import contextlib
import hashlib
import os
from functools import cache
from pathlib import Path

import llvmlite
import platformdirs

from unhiss.native.bounds import IS_CHECKED
from unhiss.native.target import processor

_DIGEST_BYTES = hashlib.sha256().digest_size


@cache
def folder() -> Path:
    """Where object code is kept. The name changes with the processor and any kernel's source."""
    digest = hashlib.sha256(repr((llvmlite.__version__, processor(), IS_CHECKED)).encode())
    package = Path(__file__).parents[1]
    for part in ("native", "engine", "noise", "speech", "prior", "gain"):
        for source in sorted((package / part).rglob("*.py")):
            digest.update(source.read_bytes())
    root = os.environ.get("UNHISS_CACHE_DIR") or platformdirs.user_cache_dir("unhiss")
    return Path(root) / digest.hexdigest()[:16]


def read(symbol: str) -> bytes | None:
    """The cached code, unless it is missing, damaged or still being written."""
    with contextlib.suppress(OSError):
        stored = (folder() / f"{symbol}.o").read_bytes()
        if hashlib.sha256(stored[_DIGEST_BYTES:]).digest() == stored[:_DIGEST_BYTES]:
            return stored[_DIGEST_BYTES:]
    return None


def write(symbol: str, code: bytes) -> None:
    """Keep `code` if the folder can be written. If not, each process compiles anew."""
    with contextlib.suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder() / f"{symbol}.o").write_bytes(hashlib.sha256(code).digest() + code)
