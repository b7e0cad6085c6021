"""What is reported. A figure that cannot be had is None, and `notes` says why."""

from __future__ import annotations

import math
from dataclasses import dataclass

# Speech at an SNR of 0 dB, with as much pause as speech, loses 5 dB to a perfect cleaner.
GREAT_LOSS_DB = 15.0


def decibels(power: float | None) -> float | None:
    """A mean square in dB under full scale, or None if there is no sound."""
    return 10 * math.log10(power) if power else None


def signed(value: float, digits: int = 0, plus: str = "") -> str:
    """A number as it is written in a sentence: with a true minus sign, and never as −0."""
    return f"{round(value, digits) + 0.0:{plus}.{digits}f}".replace("-", "−").replace("+0.0", "0.0")


@dataclass(frozen=True)
class Measurement:
    """One recording's figures. Levels are RMS over all channels, in dB under full scale."""

    seconds: float
    rate: int
    channels: int
    speech_db: float | None = None  # while speech is active, without the noise
    noise_db: float | None = None
    snr_db: float | None = None  # `speech_db` less `noise_db`
    peak_db: float | None = None  # of the largest sample
    speech_share: float | None = None  # of the time, from 0 to 1
    clipped_share: float | None = None  # of the samples, from 0 to 1
    bandwidth_hz: int | None = None  # where the spectrum ends
    hum_hz: int | None = None  # 50 or 60, or 0 for no mains hum
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Change:
    """A recording before and after cleaning. `str` puts it in words.

    Speech and pauses are found in the input, and the output is measured at the same moments.
    """

    before: Measurement
    after: Measurement
    speech_lowered_db: float | None = None
    pauses_lowered_db: float | None = None
    lowered_db: float | None = None  # the whole recording
    notes: tuple[str, ...] = ()  # all of them, those of `before` and `after` included

    @property
    def warning(self) -> str | None:
        """A sentence, if so much is gone that someone should listen."""
        if self.lowered_db is None or self.lowered_db < GREAT_LOSS_DB:
            return None
        return f"it lost {self.lowered_db:.0f} dB overall: check that no voice was taken for noise"

    def __str__(self) -> str:
        before, after = self.before.noise_db, self.after.noise_db
        if before is None:
            return self.before.notes[0]
        if after is None:
            noise = f"noise {signed(before)} dB ({self.after.notes[0]})"
        else:
            noise = f"noise {signed(before)} → {signed(after)} dB"
        if self.speech_lowered_db is None:
            return f"{noise}, no speech {'found' if self.before.speech_db is None else 'left'}"
        return f"{noise}, speech {signed(-self.speech_lowered_db, 1, '+')} dB"
