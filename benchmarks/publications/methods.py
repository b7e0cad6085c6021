"""The methods that are compared."""

from __future__ import annotations

from benchmarks.publications.method import Method

ESTIMATORS = {"Wiener": "none", "linear (6)": "linear", "nonlinear (14)": "nonlinear"}
SPEECH_PSDS = {"moving average": "moving-average", "TCS": "tcs"}
TRACKERS = ("ms-mse", "ms", "ms-mmse", "spp")

PAPER = {
    f"{psd}, {estimator}": Method({"speech_psd": SPEECH_PSDS[psd], "uncertainty": uncertainty})
    for psd in SPEECH_PSDS
    for estimator, uncertainty in ESTIMATORS.items()
}
# The usual enhancer for comparing trackers. The source of `ms-mmse` does not name its own.
_CONVENTIONAL = {"speech_psd": "decision-directed", "estimator": "lsa", "uncertainty": "none"}
TRACKING = {name: Method({"noise_tracker": name} | _CONVENTIONAL) for name in TRACKERS}

# The condition of the listening experiment, on pink noise.
KNOWN_NOISE = {
    "known noise, Wiener": Method({"uncertainty": "none"}, true_noise=True),
    "known noise, nonlinear (14)": Method({}, true_noise=True),
}

# Each changes one thing about a method of PAPER, to test one explanation of its result.
_ABSENCE = {"absence": 0.8}
_LIGHT = {"cepstral_smoothing": (0.0, 0.2, 0.85)}
PROBES = {
    "moving average, (14), absent speech": Method({"speech_psd": "moving-average"}, _ABSENCE),
    "TCS, (14), absent speech": Method({}, _ABSENCE),
    "TCS, (14), true level": Method({}, true_level=True),
    "TCS, (14), one prior": Method({"prior": "frequency-independent"}),
    "light TCS, Wiener": Method({"uncertainty": "none"}, _LIGHT),
    "light TCS, (14)": Method({}, _LIGHT),
}
