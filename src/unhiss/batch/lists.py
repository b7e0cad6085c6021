"""A list of inputs in a text file."""

from __future__ import annotations

import os

from unhiss.errors import InputError


def read_list(data: bytes, name: str) -> list[str]:
    """The paths in UTF-8 text with one on each line. `name` is the list's, for messages.

    Blank lines and comments are skipped, and spaces and quotes around a path are dropped, unless a
    file has just that name.
    """
    fix = "save it as UTF-8 (in PowerShell, with Out-File -Encoding utf8; in Excel, as CSV UTF-8)"
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        number = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name} is not UTF-8 text, at line {number}: {fix}") from None
    if "\0" in text:
        raise InputError(f"{name} holds NUL characters, as UTF-16 does: {fix}, one path a line")
    lines = text.replace("\r", "\n").split("\n")
    paths = [path for path in map(_path, lines) if path]
    if not paths:
        raise InputError(f"{name} lists no files")
    if not any(map(os.path.lexists, paths)):
        raise InputError(
            f"nothing in {name} exists, such as {paths[0]!r}: give one path a line and no other "
            "column, either absolute or from the current folder"
        )
    return paths


def _path(line: str) -> str:
    if os.path.lexists(line):
        return line
    path = line.strip()
    if len(path) > 1 and path[0] == path[-1] == '"':  # from a spreadsheet, or "Copy as path"
        return path[1:-1].replace('""', '"')
    return "" if path.startswith("#") and not os.path.lexists(path) else path
