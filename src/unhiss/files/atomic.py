"""Writes that either finish or leave nothing under the target's name."""

from __future__ import annotations

import errno
import os
import platform
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path

from unhiss.errors import InputError

PARTIAL = ".unhiss-part"
_unfinished: set[Path] = set()


class OutputExistsError(InputError):
    """The target exists, and overwriting was not asked for."""


@contextmanager
def atomic_write(
    target: str | os.PathLike[str], *, overwrite: bool, mode: int = 0o666
) -> Iterator[Path]:
    """Yield a temporary path that becomes `target` if the block ends without an exception.

    Parameters
    ----------
    target
        The file to make. Missing folders are made too.
    overwrite
        Whether to replace a file that exists. If not, one raises InputError.
    mode
        The permissions, before the umask.

    Yields
    ------
    Path
        A hidden, empty file beside `target`. It has an extension of its own, so tell the library
        that writes it which format you want.

    Examples
    --------
    >>> import tempfile
    >>> from unhiss.files import atomic_write, find_audio
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with atomic_write(f"{folder}/take.wav", overwrite=False) as path:
    ...         written = path.write_bytes(b"RIFF")
    ...     [each.name for each in find_audio(folder)]
    ['take.wav']
    """
    final = _final(target)
    if check_target(target, overwrite):
        mode &= final.stat().st_mode
    with ExitStack() as stack:
        try:
            final.parent.mkdir(parents=True, exist_ok=True)
            partial = _claim(final, mode | 0o600, stack)
        except OSError as error:
            code = errno.ENOTDIR if error.errno == errno.EEXIST else error.errno or errno.EIO
            raise OSError(code, os.strerror(code), os.fspath(target)) from error
        try:
            yield partial
            with open(partial, "rb+", buffering=0) as file:
                os.fsync(file.fileno())  # Or a power cut could leave the name without the data.
            if overwrite:
                os.replace(partial, final)
                return
            try:
                os.link(partial, final)  # Unlike a rename, it fails if the name was taken since.
            except OSError:
                check_target(target, overwrite)
                os.replace(partial, final)  # A file system without hard links.
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise OSError(error.errno, os.strerror(error.errno), os.fspath(target)) from error
            raise


def check_target(target: str | os.PathLike[str], overwrite: bool) -> bool:
    """Whether `target` exists. Raises if it does, and cannot or may not be replaced."""
    if not Path(target).exists():
        return False
    if not os.path.isfile(target):
        raise InputError(f"{target} is a folder or a device: name a file to write")
    if not overwrite:
        raise OutputExistsError(
            f"{target} already exists: choose another name, or pass --overwrite (overwrite=True)"
        )
    return True


def discard_unfinished() -> None:
    """Delete this process's temporary files. For a process that is about to exit at once."""
    for partial in list(_unfinished):
        _discard(partial)


def discard_abandoned(target: str) -> None:
    """Delete the temporary files that a killed process on this machine left for `target`."""
    for partial in takewhile(lambda each: os.path.lexists(_guard(each)), _partials(_final(target))):
        _discard_if_abandoned(partial)


def _final(target: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(target) if os.path.islink(target) else target)


def _partials(final: Path) -> Iterator[Path]:
    """Names that depend only on the target and the machine, so that a rerun finds leftovers."""
    key = zlib.crc32(os.fsencode(platform.node() + final.name))
    return (final.with_name(f".{final.name[:40]}.{key:08x}{each}{PARTIAL}") for each in count())


def _guard(partial: Path) -> Path:
    """The empty file that is held for as long as `partial` is being written.

    The lock cannot be on `partial` itself, which writers open by name: over SMB, "any IO on a
    locked file will always fail with EACCES when done from a separate file descriptor" (flock(2)).
    """
    return partial.with_suffix(".lock" + PARTIAL)


def _claim(final: Path, mode: int, stack: ExitStack) -> Path:
    """Create a temporary file, which is ours until `stack` closes and is then gone."""
    new = os.O_RDWR | os.O_CREAT | os.O_EXCL
    for partial in _partials(final):
        _discard_if_abandoned(partial)
        try:
            descriptor = os.open(_guard(partial), new, mode)
        except FileExistsError:
            continue
        with suppress(OSError):  # With no locks, nobody can take the file for a leftover either.
            if not _lock(descriptor, _guard(partial)):
                os.close(descriptor)
                continue
        stack.callback(_release, partial, descriptor)
        _unfinished.add(partial)
        with suppress(OSError):
            partial.unlink()
        with suppress(FileExistsError):
            os.close(os.open(partial, new, mode))
            return partial
    raise AssertionError("unreachable")


def _release(partial: Path, descriptor: int) -> None:
    _unfinished.discard(partial)
    _discard(partial)
    os.close(descriptor)
    if sys.platform == "win32":
        with suppress(OSError):
            _guard(partial).unlink()


def _discard(partial: Path) -> None:
    for path in (partial, _guard(partial)):
        with suppress(OSError):
            path.unlink()


def _discard_if_abandoned(partial: Path) -> None:
    with suppress(OSError):
        if sys.platform == "win32":  # There a file cannot be deleted while its owner has it open.
            _guard(partial).unlink()
            partial.unlink()
        else:
            with open(_guard(partial), "rb+", buffering=0) as file:
                if _lock(file.fileno(), _guard(partial)):
                    _discard(partial)


def _lock(descriptor: int, path: Path) -> bool:
    """Whether we now hold the lock on the file that `path` names."""
    if sys.platform == "win32":
        return True
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    except (BlockingIOError, FileNotFoundError):
        return False
