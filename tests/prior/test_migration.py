"""`format-1-results.npz` holds what commit 2783984 gave for `write_format_1` and `CASES`."""

from pathlib import Path

import numpy as np
import pytest

import unhiss
from tests.signals import level_db

CASES = {
    "plain": (16000, {}),
    "narrow": (8000, {"reduction_db": 12}),
    "quick": (16000, {"delay_ms": 8, "estimator": "lsa"}),
    "full": (48000, {}),
}


def write_format_1(path, width=24, squeezed=8, hidden=64, head=40):
    shapes = {"embed.weight": (width, 32), "position": (16, width)}
    linear = {"head": (head, width), "output": (32, head)}
    for name in ("mixer", "context"):
        linear |= {f"{name}.squeeze": (squeezed, width), f"{name}.gather": (hidden, 16 * squeezed)}
        linear |= {f"{name}.scatter": (16 * squeezed, hidden), f"{name}.expand": (width, squeezed)}
    for name, shape in linear.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    for name, size in {"early": width, "whole": hidden, "late": width}.items():
        for of in ("ih", "hh"):
            shapes |= {
                f"{name}.weight_{of}_l0": (4 * size, size),
                f"{name}.bias_{of}_l0": (4 * size,),
            }
    rng = np.random.RandomState(0)  # its numbers are the same in every numpy
    arrays = {k: (rng.randn(*s) / np.sqrt(s[-1])).astype(np.float32) for k, s in shapes.items()}
    np.savez(path, format="unhiss-prior", version=1, kind="network", **arrays)


def spectrum_to_7500_hz(path, rate, options):
    time = np.arange(rate // 4) / rate
    audio = np.random.RandomState(1).randn(len(time)) * (1.1 + np.sin(40 * time)) + 0.3
    output = unhiss.enhance(audio, rate, prior=path, **options)
    return np.fft.rfft(output * np.hanning(len(output)))[: 7500 // 4 : 4]


@pytest.mark.parametrize("case", CASES)
def test_a_network_of_format_1_gives_the_result_that_it_gave(tmp_path, case):
    write_format_1(tmp_path / "old.npz")
    expected = np.load(Path(__file__).with_name("format-1-results.npz"))[case]
    error = spectrum_to_7500_hz(tmp_path / "old.npz", *CASES[case]) - expected
    assert level_db(abs(error)) < level_db(abs(expected)) - 70


@pytest.mark.parametrize("name", ["head.weight", "early.bias_ih_l0", "mixer.gather.weight"])
def test_a_damaged_network_of_format_1_is_refused(tmp_path, name):
    write_format_1(tmp_path / "old.npz")
    arrays = dict(np.load(tmp_path / "old.npz"))
    for n, damaged in enumerate((arrays[name][..., :-16], 1.0)):
        np.savez(tmp_path / f"{n}.npz", **arrays | {name: damaged})
        with pytest.raises(unhiss.InputError, match="damaged"):
            unhiss.Stream(16000, prior=tmp_path / f"{n}.npz")
