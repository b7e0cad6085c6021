"""Deciding where each file of a batch goes, one file at a time, so that work starts at once."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import PurePath

from unhiss.batch.changes import may_have_changed
from unhiss.batch.results import Result
from unhiss.errors import InputError
from unhiss.files.atomic import PARTIAL
from unhiss.files.identity import folded, identity
from unhiss.files.kinds import EXTENSIONS, extension
from unhiss.files.walk import entries, looks_like_audio, named_like_audio, walk

Path = str | os.PathLike[str]


class Plan:
    """The files under `sources`, each with its place under `output`.

    A lone folder's content goes straight into `output`, and each of several sources under its
    own name. If two have the same name, all keep their paths below the folder that they share.
    With `keep_paths` they always keep them: as written, if all lie under the current folder.
    `copy_others` gives a place to what is not audio too. The file `log` is left alone.
    """

    def __init__(
        self,
        sources: list[str],
        output: str,
        extension: str = "",
        overwrite: bool = False,
        *,
        keep_paths: bool = False,
        copy_others: bool = False,
        log: Path | None = None,
    ) -> None:
        self._output, self._extension, self._overwrite = output, extension, overwrite
        self._keep_paths, self._copy_others, self._log = keep_paths, copy_others, log
        self._named = distinct(sources)
        if not os.path.isdir(output) and (os.path.exists(output) or named_like_audio(output)):
            raise InputError(f"{output} names a file, and a batch needs an output folder")
        # Running `unhiss enhance * -o cleaned` again names the output among the inputs.
        itself = identity(output)
        self._sources = [source for source in self._named if identity(source) != itself]
        if not self._sources:
            raise InputError(f"{output} is the input, which is never written to: choose another")
        self._resolved = lru_cache(64)(os.path.realpath)  # It costs more than all else here.

    def __iter__(self) -> Iterator[Result]:
        """A result for each file. Those still to clean have the status "waiting"."""
        # No input can lie in an empty folder, so a first run need not look ahead.
        inputs = _Inputs([] if _is_empty(self._output) else self._named, self._output)
        claimed: dict[str, str] = {}
        unlisted: list[OSError] = []
        for source, root in zip(self._sources, self._roots(), strict=True):
            if not os.path.isdir(source):
                is_other = self._copy_others and not looks_like_audio(source)
                if not self._is_log(source):
                    yield self._place(source, root, not is_other, claimed, inputs)
                continue
            for path in walk(source, avoid=self._output, on_error=unlisted.append):
                if self._is_log(path):
                    continue
                if (is_audio := looks_like_audio(path)) or self._copy_others:
                    name = os.path.join(root, path[len(source) :].lstrip(os.sep))
                    yield self._place(path, name, is_audio, claimed, inputs)
                else:
                    yield Result(path, "", "not audio", size=size_of(path))
        for error in unlisted:
            yield Result(error.filename, "", "failed", error=f"{error.filename}: {error.strerror}")

    def sizes(self) -> Iterator[int]:
        """The size of each file. This opens none, so it can run well ahead of the work."""
        for source in self._sources:
            is_folder = os.path.isdir(source)
            paths = walk(source, avoid=self._output, on_error=id) if is_folder else [source]
            yield from map(size_of, paths)

    def _roots(self) -> list[str]:
        paths = [PurePath(os.path.abspath(source)) for source in self._sources]
        if self._keep_paths:
            written = [PurePath(os.path.normpath(source)) for source in self._sources]
            if not any(path.anchor or os.pardir in path.parts for path in written):
                return [os.path.join("", *path.parts) for path in written]
        if len(paths) == 1 and os.path.isdir(paths[0]):
            return [""]
        names = [path.name for path in paths]
        if len(set(names)) == len(names) and not self._keep_paths:
            return names
        try:
            shared = os.path.commonpath([path.parent for path in paths])
        except ValueError:  # They are on several drives, each of which becomes a folder.
            drives = (path.drive.replace(":", "").lstrip("\\?.") for path in paths)
            return [os.path.join(d, *path.parts[1:]) for d, path in zip(drives, paths, strict=True)]
        return [os.path.relpath(path, shared) for path in paths]

    def _place(
        self, source: str, name: str, is_audio: bool, claimed: dict[str, str], inputs: _Inputs
    ) -> Result:
        if self._extension and is_audio:
            # What follows the last dot of "2024.01.05 talk" is no extension.
            is_known = extension(name) in EXTENSIONS or extension(name) == ".ts"
            name = (os.path.splitext(name)[0] if is_known else name) + self._extension
        target = os.path.join(self._output, name)
        real = os.path.join(self._resolved(os.path.dirname(target)), os.path.basename(target))
        if os.path.islink(real):
            real = os.path.realpath(real)
        first = claimed.setdefault(folded(real) if self._ignores_case else real, source)
        exists = os.path.isfile(target)
        job = Result(source, target, "waiting", size=size_of(source))
        if first != source:
            return job.failing(f"{target} is already the output of {first}")
        if exists and self._is_log(real):
            return job.failing(f"{target} is the log: give that another name")
        if inputs.hold(real):
            return job.failing(f"{target} is among the inputs: choose another folder")
        if exists and self._overwrite and inputs.alias:
            return job.failing(f"{target} is among the inputs, as long as {inputs.alias} is one")
        if exists and not self._overwrite and not may_have_changed(source, target):
            return replace(job, status="exists")
        return job

    def _is_log(self, path: str) -> bool:
        if self._log is None or folded(os.path.basename(path)) not in self._log_names:
            return False
        return identity(path) == identity(self._log)

    @cached_property
    def _log_names(self) -> set[str]:
        """Comparing names first spares most files the cost of `identity`."""
        forms = (os.path.abspath, os.path.realpath)
        return {folded(os.path.basename(form(self._log or ""))) for form in forms}

    @cached_property
    def _ignores_case(self) -> bool:
        """Whether "A.wav" and "a.wav" are one file in the output folder, as on a memory card."""
        with suppress(OSError):
            os.makedirs(self._output, exist_ok=True)
            with tempfile.NamedTemporaryFile(prefix=".", suffix=PARTIAL, dir=self._output) as probe:
                return os.path.exists(probe.name.removesuffix(PARTIAL) + PARTIAL.upper())
        return False


class _Inputs:
    """Every folder that `sources` lead to, and every file that they name or link to."""

    def __init__(self, sources: list[str], output: str) -> None:
        paths = list(sources)
        for source in filter(os.path.isdir, sources):
            paths += (e.path for e in entries(source, output, id) if e.is_symlink() or e.is_dir())
        found = {identity(path): path for path in paths}
        itself = identity(output)
        # An input that is the output folder, or a link to it. It may hold the only copy of a file.
        self.alias = found.pop(itself, None)
        parents = (os.path.dirname(form(output)) for form in (os.path.abspath, os.path.realpath))
        if any(identity(parent) in found for parent in parents):
            self.alias = None  # The output lies inside an input folder, and is not read.
        self._found = set(found)
        self._holds_folder = lru_cache(64)(self._holds_folder_now)

    def hold(self, real: str) -> bool:
        """Whether writing to a path would replace an input file, or add to an input folder."""
        if not self._found:
            return False
        is_input = os.path.exists(real) and identity(real) in self._found
        return is_input or self._holds_folder(os.path.dirname(real))

    def _holds_folder_now(self, folder: str) -> bool:
        while not os.path.exists(folder) and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        return identity(folder) in self._found


def distinct(sources: list[str]) -> list[str]:
    """`sources` without repeats. A lone one that is missing is an error, not a batch of one."""
    named = list({_entry(source): source for source in sources}.values())
    if not named:
        raise InputError("there are no inputs: name a file or a folder")
    if len(named) == 1:
        os.stat(named[0])
    return named


def as_paths(sources: Path | Iterable[Path]) -> list[str]:
    """One path or several, as a list."""
    several = [sources] if isinstance(sources, str | os.PathLike) else sources
    return [os.fspath(each) for each in several]


def _entry(path: str) -> Hashable:
    """Equal for two spellings of one entry in a folder. Two links to one file stay two inputs."""
    parent, name = os.path.split(os.path.abspath(path))
    return identity(parent), folded(name), identity(path)


def _is_empty(folder: str) -> bool:
    try:
        with os.scandir(folder) as listing:
            return not any(listing)
    except OSError:
        return not os.path.exists(folder)


def size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0
