"""Decorators that mark a function as one for numba to compile.

Inside a kernel, float literals are float32, and an array is a bare pointer: it has `a[i]` and
`a[start:]`, but no length, no negative index and no bounds check. Callers check the sizes, and
the tests also run in the mode of `bounds`, which checks that they did.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

Kernel = Callable[..., Any]
F = TypeVar("F", bound=Kernel)

# Functions that the compiler has yet to announce to numba, and whether to always inline each.
pending: list[tuple[Kernel, bool]] = []


def kernel(function: F) -> F:
    """Mark `function` as a kernel."""
    pending.append((function, False))
    return function


def inline(function: F) -> F:
    """Mark `function` as a kernel that merges into its caller, so that the loop vectorises."""
    pending.append((function, True))
    return function


def symbol(function: Kernel) -> str:
    """A kernel's name in object code and in the cache."""
    return f"{function.__module__}.{function.__name__}".replace(".", "_")
