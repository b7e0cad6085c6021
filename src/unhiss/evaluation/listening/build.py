"""Turn two folders of recordings into a blind A/B page."""

from __future__ import annotations

import json
import os
import secrets
import tempfile
from importlib.resources import files
from pathlib import Path, PurePosixPath

import numpy as np
import soundfile
from scipy.signal import resample_poly

from unhiss.errors import InputError
from unhiss.evaluation._signals import Floats, samples
from unhiss.evaluation.listening.key import (
    ANSWERS_FORMAT,
    PAGE_FOLDER,
    QUESTIONS,
    VERSION,
    Key,
    Recording,
)
from unhiss.evaluation.pairing import Pair, pair_files
from unhiss.files import read_audio

_NAME_BYTES = 8
_UNPAIRED_SHOWN = 3
_MOST_MISMATCH_S = 0.05  # a frame or two that a method or a codec adds or drops; it is cut off


def build_test(
    baseline: str | os.PathLike[str],
    candidate: str | os.PathLike[str],
    folder: str | os.PathLike[str],
) -> Key:
    """Write a blind test that compares two folders of recordings.

    The two clips of a pair get the higher of their rates and channel counts.

    Parameters
    ----------
    baseline, candidate : path
        Folders whose recordings pair up by name. Each subfolder is a condition of its own.
    folder : path
        New or empty. It gets `page/`, which listeners receive, and `key.json`, which they must not.

    Returns
    -------
    Key
        Which clip is which.

    Raises
    ------
    InputError
        If a recording has no partner, or the lengths of a pair differ by more than 50 ms.

    Examples
    --------
    >>> from unhiss import enhance_file
    >>> from unhiss.sample import SAMPLE
    >>> for side, db in [("gentle", 6), ("strong", 24)]:
    ...     result = enhance_file(SAMPLE, f"{side}/take.wav", preset="classic", reduction_db=db)
    >>> [each.file for each in build_test("gentle", "strong", "study").recordings]
    ['take.wav']
    """
    target = Path(folder).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{folder} already exists: a test needs a new or empty folder")
    if Path(baseline).resolve() == Path(candidate).resolve():
        raise InputError(f"both sides are {baseline}: there is nothing to compare")
    pairs = pair_files(baseline, candidate)
    if unpaired := [pair.name for pair in pairs if None in pair]:
        shown = ", ".join(unpaired[:_UNPAIRED_SHOWN])
        raise InputError(f"{len(unpaired)} file(s) are in only one of the folders, such as {shown}")

    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        page = Path(scratch) / PAGE_FOLDER
        (page / "audio").mkdir(parents=True)
        recordings = [_write_clips(pair, page / "audio") for pair in pairs]
        key = Key(secrets.token_hex(_NAME_BYTES), str(baseline), str(candidate), recordings)
        _write_page(key, page)
        key.save(target)
        page.rename(target / PAGE_FOLDER)
    return key


def _write_clips(pair: Pair, folder: Path) -> Recording:
    """Both versions as untagged WAV under random names, lowered alike if either would clip."""
    versions, rate = _alike(pair)
    clips = {secrets.token_hex(_NAME_BYTES): audio for audio in versions}
    peak = max(1.0, *(np.abs(audio).max() for audio in versions))
    # In order of name, so that the files' times do not tell the sides apart.
    for name in sorted(clips):
        soundfile.write(folder / f"{name}.wav", clips[name] / peak, rate, subtype="PCM_24")
    condition = "/".join(PurePosixPath(pair.name).parts[:-1])
    return Recording(pair.name, condition, *clips)


def _alike(pair: Pair) -> tuple[list[Floats], int]:
    """Both versions at one rate, length and channel count, so that no size gives a side away."""
    read = {path: read_audio(path) for path in filter(None, (pair.first, pair.second))}
    rate = max(own_rate for _, own_rate in read.values())
    first, second = (
        resample_poly(samples(audio, str(path)), rate, own_rate)
        for path, (audio, own_rate) in read.items()
    )
    both = f"{pair.first} and {pair.second}"
    if abs(len(first) - len(second)) > _MOST_MISMATCH_S * rate:
        raise InputError(
            f"{both} last {len(first) / rate:.2f} and {len(second) / rate:.2f} s, which listeners "
            "would notice: cut them to one length"
        )
    channels = sorted({first.shape[1], second.shape[1]})
    if channels[:-1] not in ([], [1]):
        raise InputError(f"{both} have {first.shape[1]} and {second.shape[1]} channels: mix them")
    length = min(len(first), len(second))
    return list(np.broadcast_arrays(first[:length], second[:length])), rate


def _write_page(key: Key, page: Path) -> None:
    """The page holds nothing that a user wrote, so no name can leak or turn into markup."""
    test = {
        "format": ANSWERS_FORMAT,
        "version": VERSION,
        "test": key.test,
        "questions": {code: wording for code, (_, wording) in QUESTIONS.items()},
        "pairs": sorted(sorted((r.baseline_clip, r.candidate_clip)) for r in key.recordings),
    }
    (page / "test.js").write_text(f"const TEST = {json.dumps(test)};\n", encoding="utf-8")
    for name in ("index.html", "page.js"):
        (page / name).write_bytes((files(__package__) / name).read_bytes())
