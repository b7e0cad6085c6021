"""What is said of a broken file, by every reader alike."""

from __future__ import annotations

from unhiss.errors import InputError

CUT_OFF = "the recording is cut off; all that it holds was read"
TOO_SHORT = "the header states too short a length; all the audio was read"
ENDS_EARLY = "it ends before its audio begins"
JOINED = "it holds a second recording after the first"


def damaged(reason: str) -> InputError:
    """The error for a file that is broken in some other way than by being cut off."""
    return InputError(f"the file is damaged: {reason}")
