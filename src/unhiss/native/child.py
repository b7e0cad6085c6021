"""Compiling in a process that then ends, because numba never gives its memory back."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from unhiss.native import store
from unhiss.native.kernel import Kernel


def compile_kernels(kernels: list[Kernel]) -> list[bytes]:
    """Each kernel's object code: from a child process or, failing that, from this one."""
    # In a frozen or embedding application, `sys.executable` would start that application again.
    if not hasattr(sys, "frozen") and Path(sys.executable or "").name.lower().startswith("python"):
        with suppress(OSError, subprocess.CalledProcessError, pickle.UnpicklingError, EOFError):
            return _in_child(kernels)
    return _here(kernels)


def _in_child(kernels: list[Kernel]) -> list[bytes]:
    # The user's numba settings are for their own code, and must not shape what is cached.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
    environment["PYTHONPATH"] = os.pathsep.join(map(str, sys.path))
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__, store.folder().name],
        input=pickle.dumps(kernels),
        capture_output=True,
        env=environment,
        check=True,
    )
    return list(pickle.loads(done.stdout))


def _here(kernels: list[Kernel]) -> list[bytes]:
    from unhiss.native.compiler import compile_kernel

    return [compile_kernel(kernel) for kernel in kernels]


if __name__ == "__main__":
    if sys.argv[1] != store.folder().name:
        sys.exit("the source has changed since the parent loaded it")
    sys.modules["scipy"] = None  # type: ignore[assignment]  # numba would load its BLAS unasked.
    pickle.dump(_here(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
