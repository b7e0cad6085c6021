"""The figures at the top of a page, each with a line in plain words."""

from __future__ import annotations

from typing import NamedTuple

from unhiss.measuring import Change
from unhiss.measuring.figures import signed

_NOISE_WORDS = "The background; lower is quieter. After cleaning, more stays under the voice."
_SNR_WORDS = {  # by the least SNR in dB
    40: "is very clean",
    25: "has faint noise",
    12: "has noticeable noise",
    -1000: "has heavy noise",
}
_UNNOTICED_DB, _NOTICEABLE_DB = 1.0, 3.0


class Headline(NamedTuple):
    title: str
    value: str
    meaning: str


def headlines(change: Change) -> list[Headline]:
    """Always the same five. Where a figure is missing, its line says why."""
    before, after = change.before, change.after
    # The first note is the one that explains a missing level.
    why_not, why_not_after = (sentence("".join(side.notes[:1])) for side in (before, after))

    def pair(title: str, name: str, meaning: str) -> Headline:
        values = getattr(before, name), getattr(after, name)
        if values[0] is None:
            return Headline(title, "Not measured", why_not)
        if values[1] is None:
            return Headline(title, f"{signed(values[0])} dB before", f"{meaning} {why_not_after}")
        return Headline(title, f"{signed(values[0])} → {signed(values[1])} dB", meaning)

    pauses = "Not measured", why_not_after
    if (drop_db := change.pauses_lowered_db) is not None:
        meaning = "Measured on the cleaned audio, where nobody speaks. 10 dB is about half as loud."
        pauses = f"{signed(drop_db, 1 if abs(drop_db) < 10 else 0)} dB", meaning
    return [
        pair("Noise", "noise_db", _NOISE_WORDS),
        pair("Speech", "speech_db", _speech_words(change.speech_lowered_db)),
        pair("Speech over noise (SNR)", "snr_db", _snr_words(before.snr_db)),
        Headline("Pauses lowered by", *pauses),
        Headline("Other faults", *_faults(change)),
    ]


def sentence(note: str) -> str:
    return f"{note[:1].upper()}{note[1:]}."


def _speech_words(lowered_db: float | None) -> str:
    words = "The level of the voice while it speaks."
    if lowered_db is None:
        return words
    if lowered_db < _UNNOTICED_DB:
        return f"{words} It lost under {_UNNOTICED_DB:.0f} dB."
    advice = ": listen to Removed" if lowered_db >= _NOTICEABLE_DB else ""
    return f"{words} It lost {lowered_db:.1f} dB{advice}."


def _snr_words(snr_db: float | None) -> str:
    if snr_db is None:
        return ""
    verdict = next(words for least, words in _SNR_WORDS.items() if snr_db >= least)
    return f"Higher is cleaner. The original {verdict}."


def _faults(change: Change) -> tuple[str, str]:
    before, found, lines = change.before, [], []
    if before.hum_hz:
        found.append(f"{before.hum_hz} Hz hum")
        still = "can still be measured" if change.after.hum_hz else "is not found"
        lines.append(f"Mains hum, which {still} after cleaning.")
    if before.clipped_share and before.clipped_share >= 1e-4:
        found.append("clipping")
        lines.append(
            f"{before.clipped_share:.2%} of the samples are clipped; cleaning leaves that."
        )
    if found:
        return sentence(", ".join(found))[:-1], " ".join(lines)
    if before.hum_hz is None:
        return "No clipping", sentence(before.notes[-1])
    return "None found", "No mains hum, and no clipping."
