"""The few operations that kernels need and numba lacks. `intrinsics` compiles them.

A vector is eight float32 lanes with `+ - * /`. LLVM splits it on narrower hardware. A wide vector
is the same with `WIDE` lanes. A number beside either stands for itself in every lane.
"""

from __future__ import annotations

from typing import Any

from unhiss.native.state import Floats, Shorts
from unhiss.native.target import processor

LANES = 8
WIDE = 16 if "+avx512f" in processor()[2].split(",") else LANES
Vector = Any


def load(array: Floats, start: int) -> Vector:
    """`array[start : start + 8]`."""


def load_wide(array: Floats, start: int) -> Vector:
    """`array[start : start + WIDE]`."""


def load_shorts(array: Shorts, start: int) -> Vector:
    """`array[start : start + WIDE]`, as floats."""


def store(array: Floats, start: int, vector: Vector) -> None:
    """Write a vector of either width to `array`, from `start` on."""


def splat(value: Any) -> Vector:
    """`value` in every lane."""


def clamp(vector: Vector, low: Any, high: Any) -> Vector:
    """Each lane held to a range."""


def reverse(vector: Vector) -> Vector:
    """The lanes in the opposite order."""


def transpose(source: Floats, source_step: int, target: Floats, target_step: int) -> None:
    """Transpose an 8 × 8 tile. Each step is the distance between that side's rows."""


def sqrt(value: Any) -> Any:
    """The square root as one instruction. numba's own calls the C library."""


def to_bits(value: Any) -> Any:
    """A float32's bits as an int32."""


def from_bits(bits: Any) -> Any:
    """The float32 whose bits are the low 32 of `bits`."""


def call(function: Any, state: Any, frame: Any) -> None:
    """Call the C function at one address with the pointers at two others."""
