"""Read listeners' saved answers, and count their preferences."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from scipy.stats import binomtest

from unhiss.errors import InputError
from unhiss.evaluation.intervals import CONFIDENCE
from unhiss.evaluation.listening.key import ANSWERS_FORMAT, QUESTIONS, Key, read_json

logger = logging.getLogger(__name__)

# One listener's answers: each question with the clip that was chosen.
Answers = frozenset[tuple[str, str]]
_STAR_LEVELS = (0.05, 0.01, 0.001)


class Preference(NamedTuple):
    """Votes for the candidate, their exact 95% interval as shares, and the two-sided p-value."""

    condition: str
    question: str
    votes: int
    total: int
    low: float
    high: float
    p_value: float

    @property
    def share(self) -> float:
        return self.votes / self.total

    @property
    def stars(self) -> str:
        """`*` for p < 0.05, `**` for p < 0.01 and `***` for p < 0.001."""
        return "*" * sum(self.p_value < level for level in _STAR_LEVELS)


def read_answers(key: Key, paths: Iterable[str | os.PathLike[str]]) -> list[Answers]:
    """Read the files that listeners saved.

    A copy of a file counts once. If a listener changed an answer and saved again, the later counts.

    Parameters
    ----------
    key : Key
        From `build_test` or `load_key`.
    paths : iterable of paths
        JSON files, or folders of them.

    Returns
    -------
    list of frozenset
        For each listener, the pairs of a question and the clip that was chosen.

    Raises
    ------
    InputError
        If a file is damaged, incomplete, or from another test.

    Examples
    --------
    >>> import json
    >>> from unhiss.evaluation.listening.key import Recording
    >>> key = Key("t", "gentle", "strong", [Recording("take.wav", "", "a", "b")])
    >>> saved = {"format": ANSWERS_FORMAT, "version": 1, "test": "t", "listener": "one"}
    >>> saved["answers"] = [{"question": question, "chosen": "b"} for question in QUESTIONS]
    >>> written = Path("one.json").write_text(json.dumps(saved))
    >>> ("OP", "b") in read_answers(key, ["one.json"])[0]
    True
    """
    listeners: dict[str, dict[int, tuple[Path, Answers]]] = {}  # each one's files by revision
    for given in map(Path, paths):
        found = sorted(given.glob("[!.]*.[jJ][sS][oO][nN]")) if given.is_dir() else [given]
        if not found:
            raise InputError(f"{given} holds no answers (.json files)")
        for path in found:
            listener, revision, answers = _read(key, path)
            saved = listeners.setdefault(listener, {})
            if revision not in saved:
                saved[revision] = path, answers
            elif saved[revision][1] == answers:
                logger.warning("%r repeats an earlier file and counts once", str(path))
            else:
                raise InputError(f"{path} and {saved[revision][0]} differ for one listener")
    for saved in listeners.values():
        for revision in sorted(saved)[:-1]:
            logger.warning("%r is left out: its listener saved again", str(saved[revision][0]))
    return [saved[max(saved)][1] for saved in listeners.values()]


def tally(key: Key, listeners: Sequence[Answers]) -> list[Preference]:
    """Count the votes for the candidate, and test their share against a half.

    Parameters
    ----------
    key : Key
        From `build_test` or `load_key`.
    listeners : sequence
        From `read_answers`.

    Returns
    -------
    list of Preference
        One for each condition and question. Shares and their interval run from 0 to 1.

    Raises
    ------
    InputError
        If there are no listeners.

    Examples
    --------
    >>> from unhiss.evaluation.listening.key import Recording
    >>> key = Key("t", "gentle", "strong", [Recording("take.wav", "", "a", "b")])
    >>> overall = tally(key, 6 * [frozenset((question, "b") for question in QUESTIONS)])[-1]
    >>> overall.question, overall.share, round(overall.p_value, 3)
    ('OP', 1.0, 0.031)
    """
    if not listeners:
        raise InputError("there are no answers to count")
    preferences = []
    for condition in sorted({r.condition for r in key.recordings}, key=_by_number):
        clips = [r.candidate_clip for r in key.recordings if r.condition == condition]
        for question in QUESTIONS:
            votes = sum((question, clip) in answers for clip in clips for answers in listeners)
            test = binomtest(votes, len(clips) * len(listeners))
            low, high = map(float, test.proportion_ci(CONFIDENCE))
            preferences.append(
                Preference(condition, question, votes, test.n, low, high, float(test.pvalue))
            )
    return preferences


def _read(key: Key, path: Path) -> tuple[str, int, Answers]:
    content = read_json(path, ANSWERS_FORMAT)
    if content.get("test") != key.test:
        raise InputError(f"{path} answers another test than this one")
    recordings = {clip: r for r in key.recordings for clip in (r.baseline_clip, r.candidate_clip)}
    try:
        listener = str(content["listener"])
        answers = [(answer["question"], answer["chosen"]) for answer in content["answers"]]
        answered = {(question, recordings[clip]) for question, clip in answers}
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: missing or unknown entry {error}") from None
    revision = content.get("revision", 0)  # optional: how many choices the listener had made
    if not isinstance(revision, int):
        raise InputError(f"{path} is damaged: its revision is not a whole number")
    expected = {(question, r) for question in QUESTIONS for r in key.recordings}
    if answered != expected or len(answers) != len(expected):
        raise InputError(
            f"{path} must answer each of the {len(expected)} comparisons once, "
            f"but has {len(answers)} answers to {len(answered & expected)} of them"
        )
    return listener, revision, frozenset(answers)


def _by_number(condition: str) -> tuple[float, str]:
    """Sorts "-5 dB", "5 dB" and "10 dB" in that order."""
    number = re.search(r"-?\d+(\.\d+)?", condition)
    return float(number[0]) if number else 0.0, condition
