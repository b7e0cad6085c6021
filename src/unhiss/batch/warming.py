"""Compiles or loads the kernels ahead of a job, such as once before its workers start."""

from __future__ import annotations

from typing import Any

import numpy as np

from unhiss.settings import OPTIONS


def warm_up(options: dict[str, Any] | None, measures: bool) -> None:
    """For cleaning with `options`, if there are any, and for measuring."""
    audio = np.random.default_rng(0).standard_normal(1600)
    if options is not None:
        from unhiss.arrays import enhance

        # Plug-ins are the user's, and a given noise may not fit this rate.
        names = (options.keys() & OPTIONS) - {"noise", "noise_psd"}
        enhance(audio, 16000, **{n: options[n] for n in names if not callable(options[n])})
    if measures:
        from unhiss.measuring import measure

        measure(audio, 16000)
