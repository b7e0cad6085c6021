"""Where a source's files are: in a git repository, a Debian package or a folder."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from training.corpus.manifest import Source


@dataclass(frozen=True)
class Store:
    """Files by path. One that is listed but absent, as in a partial clone, reads as empty."""

    paths: list[str]
    read: Callable[[str], bytes]


def locate(
    sources: Iterable[Source], downloads: Path, repositories: Path | None
) -> dict[str, Path]:
    """The git directory or unpacked package of each source, downloaded if need be."""
    places: dict[str, Path | None] = {}
    found = {}
    for source in sources:
        origin = source.repository or f"Debian's {source.package}"
        if origin not in places:
            if source.package:
                places[origin] = _unpacked(source.package, downloads)
            elif repositories:
                places[origin] = _git_directory(repositories / origin.replace("/", "+"))
            else:
                places[origin] = _cloned(origin, downloads)
        if place := places[origin]:
            found[source.name] = place
    if missing := [origin for origin, place in places.items() if place is None]:
        advice = f"\nPut each repository in {repositories}/owner+name." if repositories else ""
        raise SystemExit("These sources are missing:\n  " + "\n  ".join(missing) + advice)
    return found


@contextmanager
def opened(source: Source, place: Path) -> Iterator[Store]:
    if source.repository:
        with _repository(place, source.revision) as store:
            yield store
    elif source.archive:
        with zipfile.ZipFile(place / source.archive) as archive:
            yield Store(sorted(archive.namelist()), archive.read)
    else:
        yield folder_store(place)


def folder_store(folder: Path) -> Store:
    paths = sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
    return Store(paths, lambda path: (folder / path).read_bytes())


@contextmanager
def _repository(directory: Path, revision: str) -> Iterator[Store]:
    git = ["git", "--git-dir", str(directory)]
    listing = subprocess.run([*git, "ls-tree", "-rz", revision], capture_output=True)
    if listing.returncode:
        raise SystemExit(f"{directory} has no revision {revision}")
    entries = (entry.partition(b"\t") for entry in listing.stdout.split(b"\0") if entry)
    blobs = {path.decode(errors="replace"): about.split()[2] for about, _, path in entries}
    pipe = subprocess.PIPE
    with subprocess.Popen([*git, "cat-file", "--batch"], stdin=pipe, stdout=pipe) as reader:

        def read(path: str) -> bytes:
            assert reader.stdin and reader.stdout
            reader.stdin.write(blobs[path] + b"\n")
            reader.stdin.flush()
            size = reader.stdout.readline().split()[-1]
            return b"" if size == b"missing" else reader.stdout.read(int(size) + 1)[:-1]

        yield Store(sorted(blobs), read)


def _git_directory(folder: Path) -> Path | None:
    candidates = [folder, folder / ".git", *sorted(folder.glob("*")), *folder.glob("*/.git")]
    return next(
        (c for c in candidates if (c / "HEAD").is_file() and (c / "objects").is_dir()), None
    )


def _cloned(repository: str, downloads: Path) -> Path | None:
    def clone(work: Path) -> None:
        address = f"https://github.com/{repository}.git"
        subprocess.run(["git", "clone", "--bare", address, "result"], cwd=work, check=True)

    return _downloaded(downloads / repository.replace("/", "+"), clone)


def _unpacked(package: str, downloads: Path) -> Path | None:
    def unpack(work: Path) -> None:
        subprocess.run(["apt-get", "download", package], cwd=work, check=True)
        subprocess.run(["dpkg-deb", "-x", *work.glob("*.deb"), "result"], cwd=work, check=True)

    return _downloaded(downloads / package, unpack)


def _downloaded(target: Path, download: Callable[[Path], None]) -> Path | None:
    """`target`, which `download` makes as `result` in a scratch folder if it is not there."""
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as work:
            try:
                download(Path(work).resolve())
            except (OSError, subprocess.CalledProcessError):
                return None
            shutil.move(Path(work, "result"), target)
    return target
