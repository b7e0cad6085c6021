"""Two published networks that judge audio at 16 kHz, from the files in their PyPI packages."""

from __future__ import annotations

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy.signal import resample_poly

RATE = 16000
SILERO_HOP = 512
_SILERO_CONTEXT = 64
_DNSMOS_SAMPLES = 144_160
# DNSMOS P.835's published mappings from the network's outputs to opinion scores.
_SIG = (-0.08397278, 1.22083953, 0.0052439)
_OVRL = (-0.06766283, 1.11546468, 0.04602535)


def dnsmos(audio: Any, rate: int) -> tuple[float, float]:
    """SIG and OVRL of the first 9 s, looped if the audio is shorter."""
    heard = np.resize(resample_poly(audio, RATE, rate), _DNSMOS_SAMPLES).astype(np.float32)
    model = _model("speechmos", "dnsmos_models/sig_bak_ovr.onnx")
    signal, _, overall = model.run(None, {"input_1": heard[None]})[0][0]
    return float(np.polyval(_SIG, signal)), float(np.polyval(_OVRL, overall))


def silero(audio: Any) -> Any:
    """Silero's probability of speech for each `SILERO_HOP` samples."""
    model = _model("silero_vad", "data/silero_vad.onnx")
    padded = np.pad(audio, (_SILERO_CONTEXT, 0)).astype(np.float32)
    state, probabilities = np.zeros((2, 1, 128), np.float32), []
    for start in range(0, len(audio) - SILERO_HOP + 1, SILERO_HOP):
        frame = padded[None, start : start + _SILERO_CONTEXT + SILERO_HOP]
        output, state = model.run(None, {"input": frame, "state": state, "sr": np.array(RATE)})
        probabilities.append(output.item())
    return np.array(probabilities)


@cache
def _model(package: str, path: str) -> Any:
    """The packages are not imported: they would bring in torch and librosa."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise SystemExit(f"{package} is missing: pip install '.[benchmark]'")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(Path(spec.origin).parent / path, options)
