"""The slow mode, for tests, in which kernels check every index. `UNHISS_CHECK_BOUNDS=1` sets it.

An array is then three addresses: its own, and those of its two ends. A stray access goes to a
spare buffer instead, and the call raises `IndexError` when it returns.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable

import llvmlite.binding as llvm

IS_CHECKED = os.environ.get("UNHISS_CHECK_BOUNDS") == "1"
FAULT_SYMBOL = "unhiss_bounds_fault"
SPARE_OFFSET = 64  # bytes from the symbol

# The name of the function that strayed, and then the spare buffer.
_fault = (ctypes.c_char_p * 32)()
if IS_CHECKED:
    llvm.add_symbol(FAULT_SYMBOL, ctypes.addressof(_fault))


def checked(entry: Callable[[int], int]) -> Callable[[int], int]:
    """`entry`, raising in this mode if it strayed."""

    def call(address: int) -> int:
        result = entry(address)
        name, _fault[0] = _fault[0], None
        if name:
            raise IndexError(f"{name.decode()} went outside an array")
        return result

    return call if IS_CHECKED else entry
