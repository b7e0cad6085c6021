"""FLAC, SPHERE, and ADPCM or GSM in WAV and AIFF, through libsndfile."""

from __future__ import annotations

import os
import sys

import soundfile

SUBTYPES = {
    "PCM_S8": ("pcm", 8),
    "PCM_16": ("pcm", 16),
    "PCM_24": ("pcm", 24),
    "PCM_32": ("pcm", 32),
    "ULAW": ("ulaw", 16),
    "ALAW": ("alaw", 16),
}
UNKNOWN_LENGTH = 2**63 - 1


def open_sound(path: str, *args: object, **kwargs: object) -> soundfile.SoundFile:
    """A SoundFile for any name: soundfile itself fails on one that is not valid UTF-8."""
    name = os.path.abspath(path)
    return soundfile.SoundFile(
        name if sys.platform == "win32" else os.fsencode(name), *args, **kwargs
    )
