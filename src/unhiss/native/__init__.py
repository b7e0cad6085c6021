"""How the per-frame kernels become machine code. `docs/internals.md` gives the reasons.

A kernel is a plain function over `State` objects. `compiler` hands it to numba, in a `child`
process. `store` keeps the resulting object code on disk, and `loader` links it without numba.
"""

from unhiss.native.kernel import inline, kernel
from unhiss.native.state import Addresses, Floats, Ints, Samples, State, Variable, floats

__all__ = [
    "Addresses",
    "Floats",
    "Ints",
    "Samples",
    "State",
    "Variable",
    "floats",
    "inline",
    "kernel",
]
