"""A real FFT that is fast on a single frame.

Library FFTs vectorise across a batch of frames, which a live stream never has. This one folds the
signal into a matrix of 16 columns, transforms down the columns with whole rows as vectors,
transposes, and transforms down the columns again (the four-step method, in Stockham passes).
"""

from __future__ import annotations

from functools import cache

import numpy as np

from unhiss.native.kernel import inline, kernel
from unhiss.native.primitives import LANES, Vector, load, reverse, splat, store, transpose
from unhiss.native.state import Floats, Ints, State, floats

_COLUMNS = 16
_TURN = 0  # in place of a radix: the pass that twiddles and transposes
_SIZES = sorted(2 * _COLUMNS * LANES * odd << n for odd in (1, 3) for n in range(6))
_SIN_60 = 0.8660254037844386


def fast_size(length: int) -> int:
    """The shortest transform that holds `length` samples."""
    return next(size for size in _SIZES if size >= length)


class Fft(State):
    """A plan and work space. A complex array is its real parts, then at `gap` its imaginary."""

    half: int
    gap: int
    pass_count: int
    passes: Ints  # radix, butterflies per column, and stride of each
    roots: Floats
    turn: Floats
    unfold: Floats
    front: Floats
    back: Floats


def plan(size: int) -> Fft:
    """An FFT of `size` real samples, which must be a `fast_size`."""
    passes, roots, turn, unfold = _constants(size)
    gap = len(roots) // 2
    return Fft(
        half=size // 2,
        gap=gap,
        pass_count=len(passes),
        passes=passes,
        roots=roots,
        turn=turn,
        unfold=unfold,
        front=floats(2 * gap),
        back=floats(2 * gap),
    )


@cache
def _constants(size: int) -> tuple[Ints, Floats, Floats, Floats]:
    half = size // 2
    rows = half // _COLUMNS
    passes = []
    for length, stride in ((rows, _COLUMNS), (_COLUMNS, rows)):
        while length > 1:
            radix = next(radix for radix in (4, 3, 2) if length % radix == 0)
            length //= radix
            passes.append((radix, length, stride))
            stride *= radix
        passes.append((_TURN, rows, 0))

    def unit(turns: np.ndarray) -> Floats:
        values = np.pad(np.exp(-2j * np.pi * turns.ravel()), (0, 2 * LANES))
        return floats(np.concatenate([values.real, values.imag]))

    index = np.arange(half)
    grid = np.outer(np.arange(rows), np.arange(_COLUMNS))
    return (
        np.array(passes[:-1], np.int32),
        unit(index / half),
        unit(grid / half),
        unit(index / size),
    )


@inline
def _put(y: Floats, at: int, gap: int, re: Vector, im: Vector, cos: Vector, sin: Vector) -> None:
    store(y, at, re * cos - im * sin)
    store(y, at + gap, re * sin + im * cos)


@kernel
def _complex(fft: Fft) -> Floats:
    """The complex FFT of `fft.front`. Returns whichever work array ends up holding it."""
    x, y, gap, roots = fft.front, fft.back, fft.gap, fft.roots
    for n in range(fft.pass_count):
        radix, count, stride = fft.passes[3 * n], fft.passes[3 * n + 1], fft.passes[3 * n + 2]
        if radix == _TURN:
            for i in range(0, fft.half, LANES):
                cos, sin = load(fft.turn, i), load(fft.turn, i + gap)
                _put(x, i, gap, load(x, i), load(x, i + gap), cos, sin)
            for row in range(0, count, LANES):
                for tile in range(4):
                    part, column = (tile >> 1) * gap, (tile & 1) * LANES
                    source = x[part + row * _COLUMNS + column :]
                    transpose(source, _COLUMNS, y[part + column * count + row :], count)
            x, y = y, x
            continue
        apart = count * stride
        for p in range(count):
            root = p * stride
            c1, s1 = splat(roots[root]), splat(roots[root + gap])
            for i in range(root, root + stride, LANES):
                o = i + (radix - 1) * root
                ar, ai = load(x, i), load(x, i + gap)
                br, bi = load(x, i + apart), load(x, i + apart + gap)
                if radix == 2:
                    store(y, o, ar + br)
                    store(y, o + gap, ai + bi)
                    _put(y, o + stride, gap, ar - br, ai - bi, c1, s1)
                    continue
                cr, ci = load(x, i + 2 * apart), load(x, i + 2 * apart + gap)
                c2, s2 = splat(roots[2 * root]), splat(roots[2 * root + gap])
                if radix == 3:
                    store(y, o, ar + br + cr)
                    store(y, o + gap, ai + bi + ci)
                    ur, ui = ar - splat(0.5) * (br + cr), ai - splat(0.5) * (bi + ci)
                    vr, vi = splat(_SIN_60) * (br - cr), splat(_SIN_60) * (bi - ci)
                    _put(y, o + stride, gap, ur + vi, ui - vr, c1, s1)
                    _put(y, o + 2 * stride, gap, ur - vi, ui + vr, c2, s2)
                    continue
                dr, di = load(x, i + 3 * apart), load(x, i + 3 * apart + gap)
                c3, s3 = splat(roots[3 * root]), splat(roots[3 * root + gap])
                er, ei, fr, fi = ar + cr, ai + ci, br + dr, bi + di
                ur, ui, vr, vi = ar - cr, ai - ci, br - dr, bi - di
                store(y, o, er + fr)
                store(y, o + gap, ei + fi)
                _put(y, o + stride, gap, ur + vi, ui - vr, c1, s1)
                _put(y, o + 2 * stride, gap, er - fr, ei - fi, c2, s2)
                _put(y, o + 3 * stride, gap, ur - vi, ui + vr, c3, s3)
        x, y = y, x
    return x


@kernel
def _unfold(fft: Fft, re: Floats, im: Floats, to_re: Floats, to_im: Floats) -> None:
    """From the FFT of even + i·odd samples to the real FFT. On conjugates it is its own inverse."""
    half = splat(0.5)
    for k in range(0, fft.half, LANES):
        mirror = fft.half - k - (LANES - 1)
        ar, ai = load(re, k), load(im, k)
        br, bi = reverse(load(re, mirror)), reverse(load(im, mirror))
        cos, sin = load(fft.unfold, k), load(fft.unfold, k + fft.gap)
        odd_re, odd_im = ai + bi, br - ar
        store(to_re, k, half * (ar + br + odd_re * cos - odd_im * sin))
        store(to_im, k, half * (ai - bi + odd_re * sin + odd_im * cos))


@kernel
def forward(fft: Fft, signal: Floats, real: Floats, imaginary: Floats) -> None:
    """Write the `half + 1` bins of `signal`'s DFT."""
    even, odd = fft.front, fft.front[fft.gap :]
    for n in range(fft.half):
        even[n], odd[n] = signal[2 * n], signal[2 * n + 1]
    re = _complex(fft)
    im = re[fft.gap :]
    re[fft.half], im[fft.half] = re[0], im[0]
    real[fft.half], imaginary[fft.half] = re[0] - im[0], 0.0
    _unfold(fft, re, im, real, imaginary)


@kernel
def backward(fft: Fft, real: Floats, negated_imaginary: Floats, signal: Floats) -> None:
    """The inverse of `forward`, times `half`. It takes the spectrum's conjugate."""
    _unfold(fft, real, negated_imaginary, fft.front, fft.front[fft.gap :])
    even = _complex(fft)
    odd = even[fft.gap :]
    for n in range(fft.half):
        signal[2 * n], signal[2 * n + 1] = even[n], -odd[n]
