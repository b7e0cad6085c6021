from functools import cache

import numpy as np
import pytest

from unhiss.kernels import fft as fourier
from unhiss.kernels import maths
from unhiss.native import Floats, State, floats, kernel, loader
from unhiss.native.compiler import compile_kernel
from unhiss.native.primitives import load, store


class Job(State):
    fft: fourier.Fft
    signal: Floats
    real: Floats
    imaginary: Floats
    size: int


@kernel
def transform(job: Job) -> int:
    fourier.forward(job.fft, job.signal, job.real, job.imaginary)
    return 0


@kernel
def functions(job: Job) -> int:
    for i in range(job.size):
        job.real[i] = maths.exp(job.signal[i])
        job.imaginary[i] = maths.log(job.real[i])
    for i in range(0, job.size, 8):
        store(job.signal, i, maths.tanh(load(job.signal, i)))
    return 0


@cache
def compiled(function):
    """Compiled outside the cache, whose key covers the package's source alone."""
    return loader.ENTRY(loader.link(function, compile_kernel(function)))


def run(function, signal, size=256):
    count = len(signal)
    job = Job(
        fft=fourier.plan(size),
        signal=floats(signal),
        real=floats(count),
        imaginary=floats(count),
        size=count,
    )
    compiled(function)(job.address)
    return job


@pytest.mark.parametrize("size", [256, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144])
def test_fft_equals_numpy(size):
    signal = np.random.default_rng(size).standard_normal(size)
    job = run(transform, signal, size)
    spectrum = (job.real + 1j * job.imaginary)[: size // 2 + 1]
    np.testing.assert_allclose(spectrum, np.fft.rfft(signal), atol=2e-6 * np.sqrt(size))


def test_elementary_functions():
    x = np.linspace(-79, 79, 8000, dtype=np.float32)
    job = run(functions, x)
    np.testing.assert_allclose(job.real, np.exp(x.astype(float)), rtol=2e-5)
    np.testing.assert_allclose(job.imaginary, np.log(job.real.astype(float)), atol=1e-5)
    np.testing.assert_allclose(job.signal, np.tanh(x), atol=1e-4)
