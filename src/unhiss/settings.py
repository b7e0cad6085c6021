"""The options that every interface shares, the presets, and the limits on input."""

from __future__ import annotations

import difflib
import numbers
from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from typing import Any

from unhiss.errors import InputError
from unhiss.tuning import CLASSIC, PUBLISHED, Tuning

MIN_RATE, MAX_RATE = 8_000, 192_000
MAX_CHANNELS = 64
MAX_REDUCTION_DB = 100.0
MIN_DELAY_MS, FRAME_MS = 4.0, 32.0

CHOICES = {
    "noise_tracker": ("spp", "ms", "ms-mse", "ms-mmse"),
    "speech_psd": ("tcs", "moving-average", "decision-directed"),
    "estimator": ("wiener", "stsa", "lsa", "lsa-log"),
    "uncertainty": ("nonlinear", "linear", "none", "laplace", "nig"),
}
PRIORS = ("frequency-dependent", "frequency-independent", "uniform", "learned", "studio")
KEEPS = ("jingles", "music", "voice")


@dataclass(frozen=True, eq=False)
class Settings:
    """A preset with the user's options laid over it. `docs/options.md` describes each field."""

    preset: str
    reduction_db: float
    noise_tracker: Any = "spp"
    noise: Any = None
    noise_psd: Any = None
    speech_psd: Any = "tcs"
    prior: Any = "frequency-dependent"
    estimator: Any = "wiener"
    uncertainty: str = "nonlinear"
    post_filter: Any = None
    link_channels: bool | None = False  # None links those that hold the same talker
    dereverb: bool = False
    keep: str | None = None
    delay_ms: float = FRAME_MS
    tuning: Tuning = PUBLISHED


PRESETS = {
    "studio": Settings(
        "studio", reduction_db=45.0, speech_psd=None, prior="studio", link_channels=None
    ),
    "learned": Settings("learned", reduction_db=45.0, speech_psd=None, prior="learned"),
    "classic": Settings("classic", reduction_db=25.0, tuning=CLASSIC),
    "paper": Settings("paper", reduction_db=15.0),
}
OPTIONS = tuple(field.name for field in fields(Settings))


def over_preset(default: str, options: dict[str, Any]) -> Settings:
    """`options` over the preset that they name, or over `default`. The prior is not checked."""
    for name in options:
        check_choice("option", name, OPTIONS)
    given = {name: value for name, value in options.items() if value is not None}
    preset = given.get("preset", default)
    check_choice("preset", preset, tuple(PRESETS))
    settings = replace(PRESETS[preset], **given)

    for name, choices in CHOICES.items():
        value = getattr(settings, name)
        if name == "uncertainty" or not (value is None or callable(value)):
            check_choice(name, value, choices)
    check_reduction(settings.reduction_db)
    _check_range("delay_ms", settings.delay_ms, MIN_DELAY_MS, FRAME_MS, "ms")
    for name in ("link_channels", "dereverb"):
        if not isinstance(given.get(name, True), Hashable) or given.get(name, True) not in (0, 1):
            raise InputError(f"{name} must be True or False, not {given[name]!r}")
    if "keep" in given:
        check_choice("keep", settings.keep, KEEPS)
    if not (settings.post_filter is None or callable(settings.post_filter)):
        raise InputError("post_filter must be a class or factory, as for the other plug-ins")
    if not isinstance(settings.tuning, Tuning):
        raise InputError(f"tuning must be an unhiss.tuning.Tuning, not {settings.tuning!r}")
    sources = [name for name in ("noise_tracker", "noise", "noise_psd") if name in given]
    if len(sources) > 1:
        raise InputError(f"{' and '.join(sources)} each set the noise PSD: give only one")
    return settings


def check_format(rate: Any, channels: Any) -> tuple[int, int]:
    """The sample rate and channel count as integers, if unhiss can process them."""
    _check_range("the sample rate", rate, MIN_RATE, MAX_RATE, "Hz", "; resample the audio first")
    _check_range("the number of channels", channels, 1, MAX_CHANNELS, "channels")
    if rate != int(rate) or channels != int(channels):
        raise InputError(f"rate and channels must be whole numbers, not {rate} and {channels}")
    return int(rate), int(channels)


def check_reduction(reduction_db: Any) -> float:
    """`reduction_db` as a float, if it is in range."""
    _check_range("reduction_db", reduction_db, 0, MAX_REDUCTION_DB, "dB", "; 0 changes nothing")
    return float(reduction_db)


def _check_range(name: str, value: Any, low: float, high: float, unit: str, fix: str = "") -> None:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high):
        shown = value if is_number else repr(value)
        raise InputError(f"{name} must be from {low:g} to {high:g} {unit}, not {shown}{fix}")


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if isinstance(value, str) and value in choices:
        return
    shown = repr(value) if isinstance(value, str) else f"of type {type(value).__name__}"
    close = difflib.get_close_matches(str(value), choices, n=1)
    hint = f"did you mean {close[0]!r}? " if close else ""
    raise InputError(f"unknown {name} {shown}: {hint}choose from {', '.join(choices)}")
