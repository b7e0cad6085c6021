"""Finds a kernel's machine code: in this process, in the disk cache, or by compiling it."""

from __future__ import annotations

import ctypes
import logging
import os
import threading
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from unhiss.native import store, target
from unhiss.native.bounds import checked
from unhiss.native.kernel import Kernel, symbol

ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)

_lock = threading.RLock()
_addresses: dict[Kernel, int] = {}

# A fork waits for a thread that is loading. A new lock in the child would not be enough, because
# that thread also takes those of llvmlite, numba and the import system.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def load(kernels: Iterable[Kernel]) -> None:
    """Make `kernels` callable. Those that must be compiled share one start of the compiler."""
    with _lock:
        missing = []
        for each in dict.fromkeys(each for each in kernels if each not in _addresses):
            if code := store.read(symbol(each)):
                _addresses[each] = link(each, code)
            else:
                missing.append(each)
        if missing:
            from unhiss.native.child import compile_kernels

            _say_compiling()
            for each, code in zip(missing, compile_kernels(missing), strict=True):
                store.write(symbol(each), code)
                _addresses[each] = link(each, code)


def address(kernel: Kernel) -> int:
    """The address of `kernel` as a C function. It stays valid for the life of the process."""
    if kernel not in _addresses:
        load([kernel])
    return _addresses[kernel]


@cache
def entry(kernel: Callable[..., int]) -> Callable[[int], int]:
    """A kernel of one state as a Python function of its address. The call releases the GIL."""
    return checked(ENTRY(address(kernel)))


def link(kernel: Kernel, code: bytes) -> int:
    """Put a kernel's object code into this process, and return its address."""
    engine = _engine()
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return int(engine.get_function_address(symbol(kernel)))


@cache
def _engine() -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target.machine())


@cache
def _say_compiling() -> None:
    logging.getLogger("unhiss").info("compiling for this processor; later runs start at once")
