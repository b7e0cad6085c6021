"""The constants in which `classic` departs from the publications. `docs/methods.md` says why."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """The defaults are the publications' own. Smoothing constants are per 16 ms."""

    # The SPP tracker.
    noise_smoothing: float = 0.8
    noise_bias_db: float = 0.0
    noise_steps: bool = False  # follow steps in the noise faster than the recursion does
    start_doubt_db: float = 0.0  # how far the estimate is lowered if the start looks like a voice
    noise_freedom: float | None = None  # the estimate's degrees of freedom; None takes it as exact
    # Temporal cepstrum smoothing.
    cepstral_smoothing: tuple[float, float, float] = (0.5, 0.7, 0.97)  # low, middle, high quefrency
    cepstral_floor_db: float = -30.0  # the least instantaneous SNR that enters the cepstrum
    pitch_threshold: float = 0.2
    pitch_relaxation: float = 0.96
    speech_bias_db: float = 0.0
    q: float | None = None  # in place of the derived Q
    # The fitted prior. The publication has no speech level: its prior is absolute.
    level_seconds: float = 3.0
    level_floor_db: float = -15.0  # the least speech level, relative to the noise
    prior_shift_db: float = 0.0
    prior_tilt_db: float = 0.0  # an octave, about 1 kHz
    prior_rumble_db: float = 0.0  # below the lowest voices
    prior_spread_db: float | None = None  # in place of the fitted spread
    absence: float = 0.0  # mass for absent speech; `docs/claims.md` tries it, no preset uses it


PUBLISHED = Tuning()
CLASSIC = Tuning(
    noise_smoothing=0.915,
    noise_bias_db=1.7,
    noise_steps=True,
    start_doubt_db=13.0,
    noise_freedom=12.0,
    cepstral_smoothing=(0.2, 0.5, 0.95),
    cepstral_floor_db=-6.75,
    pitch_threshold=0.065,
    pitch_relaxation=0.865,
    speech_bias_db=-1.5,
    q=50.0,
    level_seconds=0.02,
    level_floor_db=-7.0,
    prior_shift_db=2.3,
    prior_tilt_db=-3.0,
    prior_rumble_db=-25.0,
    prior_spread_db=15.0,
)
