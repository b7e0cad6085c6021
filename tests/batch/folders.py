"""Making and comparing folders of recordings."""

import os
from contextlib import suppress

import pytest

from tests.files.media import recording

AUDIO = ["a.wav", "b/c.FLAC", "b/d/e.ogg", "b/no extension"]


def make_corpus(folder):
    """The recordings in `AUDIO`, and four files that are none."""
    for seed, name in enumerate(["a.wav", "b/c.FLAC", "b/d/e.ogg"]):
        recording(folder / name, 0.3, seed=seed)
    recording(folder / "b" / "no extension", 0.3, format="WAV")
    (folder / "notes.txt").write_text("not audio", encoding="utf-16")
    (folder / "LICENCE").write_text("The free spelling of a MOV's first box")
    (folder / "photo.heic").write_bytes(b"\0\0\0\x10ftypheic" + bytes(100))
    (folder / "._a.wav").write_bytes(b"\0\5\x16\7" + bytes(100))
    return folder


def tree(folder):
    """Every file under `folder`, with its content."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def link(path, target):
    """Make `path` a symbolic link. Windows needs a privilege for that, and Wine only pretends."""
    with suppress(OSError):
        path.symlink_to(target, os.path.isdir(target))
    if not path.is_symlink():
        pytest.skip("needs symbolic links")
