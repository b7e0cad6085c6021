"""Finding the recordings under a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path

from unhiss.files.atomic import PARTIAL
from unhiss.files.identity import identity
from unhiss.files.kinds import EXTENSIONS, extension, sniff

OnError = Callable[[OSError], object] | None


def find_audio(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Find the audio and video files under a folder, by their names or their content.

    Parameters
    ----------
    folder
        Its sub-folders are searched too. Links are followed, but not in circles.

    Returns
    -------
    Iterator[Path]
        The files in sorted order, each as soon as it is found. A folder that cannot be listed
        raises OSError when it is reached.

    Examples
    --------
    >>> from unhiss.files import find_audio
    >>> from unhiss.sample import SAMPLE
    >>> SAMPLE in find_audio(SAMPLE.parent)
    True
    """
    return (Path(path) for path in walk(os.fspath(folder)) if looks_like_audio(path))


def looks_like_audio(path: str) -> bool:
    """Whether the content is audio, or the name says so and a failure should be reported."""
    if named_like_audio(path):
        return True
    try:
        with open(path, "rb") as file:
            return sniff(file) is not None
    except OSError:
        return False


def named_like_audio(path: str) -> bool:
    """Whether the name promises a recording. macOS puts its "._" files beside real ones."""
    kind = EXTENSIONS.get(extension(path))
    return bool(kind and not kind.is_raw) and not os.path.basename(path).startswith("._")


def walk(folder: str, *, avoid: str | None = None, on_error: OnError = None) -> Iterator[str]:
    """The files under `folder` in sorted order. Links are followed, but not in circles.

    The folder `avoid` is left out. A folder that cannot be listed raises, or goes to `on_error`.
    """
    for entry in entries(folder, avoid, on_error):
        if entry.is_symlink():  # A dangling link is passed on, to be reported.
            if os.path.isfile(entry) or not os.path.exists(entry):
                yield entry.path
        elif entry.is_file() and not entry.name.endswith(PARTIAL):
            yield entry.path


def entries(
    folder: str, avoid: str | None, on_error: OnError, above: tuple[Hashable, ...] = ()
) -> Iterator[os.DirEntry[str]]:
    """All that `walk` comes across, with the folders that it enters and those that it does not."""
    here = identity(folder)
    if here in above or (avoid and here == identity(avoid)):
        return
    try:
        with os.scandir(folder) as listing:
            found = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        if on_error is None:
            raise
        on_error(error)
        return
    for entry in found:
        yield entry
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
            yield from entries(entry.path, avoid, on_error, (*above, here))
