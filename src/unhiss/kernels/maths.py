"""Elementary functions in forms that vectorise. numba's own call the scalar C library."""

from __future__ import annotations

from typing import Any

import numpy as np

from unhiss.native.kernel import inline
from unhiss.native.primitives import Vector, clamp, from_bits, to_bits
from unhiss.native.state import Floats

_MANTISSA_BITS = 23
_SQRT_HALF_BITS = 0x3F3504F3
_LN2, _LOG2E = 0.6931471805599453, 1.4426950408889634


@inline
def clip(x: Any, low: Any, high: Any) -> Any:
    """`x` held to a range. NaN becomes `low`."""
    x = x if x > low else low
    return x if x < high else high


@inline
def larger(a: Any, b: Any) -> Any:
    """`max`, as one instruction."""
    return a if a > b else b


@inline
def smaller(a: Any, b: Any) -> Any:
    """`min`, as one instruction."""
    return a if a < b else b


@inline
def exp(x: Any) -> Any:
    """eˣ to 1e-5 relative, for x held to ±80: a power of two times a polynomial."""
    octaves = clip(x, -80.0, 80.0) * _LOG2E
    biased = np.int32(octaves + 127.5)
    r = (octaves - np.float32(np.int32(biased - 127))) * _LN2
    series = 1.0 + r * (1.0 + r * (0.49999 + r * (0.166665 + r * (0.041917 + r * 0.008369))))
    return series * from_bits(biased << _MANTISSA_BITS)


@inline
def log(x: Any) -> Any:
    """ln x to 1e-6 absolute, for positive normal x: the exponent plus an artanh series."""
    bits = to_bits(x)
    exponent = np.int32(bits - _SQRT_HALF_BITS) >> _MANTISSA_BITS
    mantissa = from_bits(bits - (exponent << _MANTISSA_BITS))
    s = (mantissa - 1.0) / (mantissa + 1.0)
    z = s * s
    return np.float32(np.int32(exponent)) * _LN2 + s * (2.0 + z * (0.666556 + z * 0.41202))


@inline
def tanh(x: Vector) -> Vector:
    """tanh of each lane, to 1e-4: Lambert's continued fraction, cut where it reaches 1."""
    x = clamp(x, -4.97, 4.97)
    z = x * x
    above = 135135.0 + z * (17325.0 + z * (378.0 + z))
    below = 135135.0 + z * (62370.0 + z * (3150.0 + z * 28.0))
    return x * above / below


@inline
def sigmoid(x: Vector) -> Vector:
    """The logistic function of each lane."""
    return 0.5 + 0.5 * tanh(0.5 * x)


@inline
def copy(source: Floats, target: Floats, size: int) -> None:
    """`target[:size] = source[:size]`, first element first."""
    for i in range(size):
        target[i] = source[i]


@inline
def total(values: Floats, size: int) -> Any:
    """The sum of the first `size` values."""
    result = 0.0
    for i in range(size):
        result += values[i]
    return result
