"""A setting of glibc's allocator. It affects the whole process, so only the command makes it."""

from __future__ import annotations

import ctypes
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from <malloc.h>
_LARGE = 6 << 20  # bytes: above the arrays that are made for each of `studio`'s pieces


def return_large_blocks() -> None:
    """Have large blocks grow in place, and go back to the system when they are freed.

    FFmpeg outgrows one array after another for a long MP4's index. By default glibc keeps them all.
    """
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "mallopt"):
        library.mallopt(_M_MMAP_THRESHOLD, _LARGE)
        library.mallopt(_M_TRIM_THRESHOLD, 6 * _LARGE)
