"""A file's bytes as mono samples."""

from __future__ import annotations

import io
from pathlib import PurePosixPath

import av
import numpy as np
import soundfile
from scipy.io import loadmat

from training.corpus.packs import Audio

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aiff", ".m4a", ".g722", ".mat")


def decode(path: str, data: bytes) -> tuple[Audio, int] | None:
    """The first channel and its rate, or None if `data` is not audio."""
    suffix = PurePosixPath(path).suffix.lower()
    if not data:
        return None
    if suffix == ".mat":
        return _aachen_response(data)
    if suffix != ".g722":
        try:
            audio, rate = soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True)
            return np.ascontiguousarray(audio[:, 0]), rate
        except soundfile.LibsndfileError:
            pass
    return _through_ffmpeg(data, "g722" if suffix == ".g722" else None)


def resampled(audio: Audio, rate: int, to: int) -> Audio:
    import soxr  # only building needs it, and not reading a corpus

    return audio if rate == to else np.asarray(soxr.resample(audio, rate, to), np.float32)


def _aachen_response(data: bytes) -> tuple[Audio, int] | None:
    fields = loadmat(io.BytesIO(data), simplify_cells=True)
    if "h_air" not in fields:
        return None
    return np.asarray(fields["h_air"], np.float32), int(fields["air_info"]["fs"])


def _through_ffmpeg(data: bytes, container: str | None) -> tuple[Audio, int] | None:
    to_float = av.AudioResampler(format="fltp")
    try:
        with av.open(io.BytesIO(data), "r", format=container) as file:
            frames = [part for frame in file.decode(audio=0) for part in to_float.resample(frame)]
        audio = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    except (av.FFmpegError, IndexError, ValueError):
        return None
    return audio.astype(np.float32), frames[0].sample_rate
