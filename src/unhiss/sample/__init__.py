"""A few seconds of noisy speech to try unhiss on. `CREDITS.md` says where they come from."""

from __future__ import annotations

import hashlib
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from unhiss.batch.single import enhance_file
from unhiss.errors import InputError
from unhiss.files import atomic_write

SAMPLE = Path(__file__).with_name("noisy.flac")
_NAMES = ("before.wav", "after.wav")
_RECEIPT = ".unhiss-demo"  # checksums of what the last demo wrote


def write_demo(folder: str | os.PathLike[str], **options: Any) -> tuple[Path, Path]:
    """Write the sample and its cleaned version into `folder`, and return their paths.

    A file is replaced only if it is exactly what an earlier demo wrote.
    """
    receipt = Path(folder, _RECEIPT)
    before, after = targets = [Path(folder, name) for name in _NAMES]
    with tempfile.TemporaryDirectory() as scratch:
        drafts = [Path(scratch, name) for name in _NAMES]
        enhance_file(SAMPLE, drafts[1], **options)
        enhance_file(SAMPLE, drafts[0], reduction_db=0)
        new = [_checksum(draft) for draft in drafts]
        ours = new + (receipt.read_text(errors="replace").split() if receipt.is_file() else [])
        existing = {path: _checksum(path) for path in targets if os.path.lexists(path)}
        for path, checksum in existing.items():
            if checksum not in ours:
                raise InputError(f"{path} exists and is not the demo's own: name another folder")
        # The old checksums stay listed, in case this run ends between two files.
        with atomic_write(receipt, overwrite=True) as partial:
            partial.write_text("".join(f"{line}\n" for line in sorted({*new, *existing.values()})))
        for draft, path in zip(drafts, targets, strict=True):
            with atomic_write(path, overwrite=path in existing) as partial:
                shutil.copyfile(draft, partial)
    return before, after


def _checksum(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
