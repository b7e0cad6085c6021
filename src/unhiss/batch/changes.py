"""Telling from time stamps whether an output may be older than its source."""

from __future__ import annotations

import ctypes
import os
import sys

_WINDOWS_EPOCH_NS = 11_644_473_600 * 10**9  # from 1601 to 1970


def may_have_changed(source: str, target: str) -> bool:
    """Whether `source` has been touched since `target` was written. False if either is missing."""
    try:
        return os.stat(target).st_mtime_ns <= _touched_ns(source)
    except OSError:
        return False


def _touched_ns(path: str) -> int:
    """A file that is moved or unpacked into place has an old `st_mtime`, but a new change time."""
    status = os.stat(path)
    times = [status.st_mtime_ns, status.st_ctime_ns]
    if sys.platform == "win32":  # There `st_ctime` is the time of creation.
        import msvcrt

        info = (ctypes.c_int64 * 5)()  # FILE_BASIC_INFO, of class 0. ChangeTime is its fourth.
        with open(path, "rb", buffering=0) as file:
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno()))
            if ctypes.windll.kernel32.GetFileInformationByHandleEx(handle, 0, info, 40):
                times.append(100 * info[3] - _WINDOWS_EPOCH_NS)
    return max(times)
