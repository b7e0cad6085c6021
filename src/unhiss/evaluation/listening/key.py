"""The questions of a listening test, and the secret key that says which clip is which."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from unhiss.errors import InputError

VERSION = 1
KEY_FILE, PAGE_FOLDER = "key.json", "page"
KEY_FORMAT, ANSWERS_FORMAT = "unhiss listening key", "unhiss listening answers"

# The paper's abbreviation: its meaning, and what the listener is asked.
QUESTIONS = {
    "SQ": ("speech quality", "In which one does the speech itself sound better?"),
    "NR": ("noise reduction", "Which one has less noise?"),
    "NQ": ("noise quality", "In which one does the remaining noise sound more natural?"),
    "OP": ("overall preference", "Which one do you prefer overall?"),
}


@dataclass(frozen=True)
class Recording:
    """One recording, with the meaningless names that its two versions have on the page."""

    file: str
    condition: str
    baseline_clip: str
    candidate_clip: str


@dataclass(frozen=True)
class Key:
    """What the listeners must not see. `baseline` and `candidate` name the two folders."""

    test: str
    baseline: str
    candidate: str
    recordings: list[Recording]

    def save(self, folder: Path) -> None:
        content = {"format": KEY_FORMAT, "version": VERSION, **asdict(self)}
        (folder / KEY_FILE).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def load_key(folder: str | os.PathLike[str]) -> Key:
    """Read the key of a listening test.

    Parameters
    ----------
    folder : path
        The folder that `build_test` wrote.

    Returns
    -------
    Key
        The two sides' names, and which clip is which.

    Raises
    ------
    InputError
        If the key is missing or damaged.

    Examples
    --------
    >>> Key("t", "gentle", "strong", [Recording("take.wav", "", "a", "b")]).save(Path())
    >>> load_key(".").candidate
    'strong'
    """
    path = Path(folder) / KEY_FILE
    if not path.is_file():
        raise InputError(f"{folder} has no {KEY_FILE}: give the folder that `listening build` made")
    content = read_json(path, KEY_FORMAT)
    try:
        recordings = [Recording(**recording) for recording in content["recordings"]]
        return Key(content["test"], content["baseline"], content["candidate"], recordings)
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def read_json(path: Path, kind: str) -> dict[str, Any]:
    """The content of a key or an answers file, once its kind and version are checked."""
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(content, dict) or content.get("format") != kind:
        raise InputError(f'{path} is not a file of the format "{kind}"')
    if content.get("version") != VERSION:
        raise InputError(f"{path} has version {content.get('version')!r}; unhiss reads {VERSION}")
    return content
