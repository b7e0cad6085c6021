"""The sources of the corpus, as `sources.toml` describes them."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

MANIFEST = Path(__file__).with_name("sources.toml")
SPLITS = ("train", "validation", "test")
VOICES = ("speech", "expressive")
KINDS = (*VOICES, "noise", "music", "rooms")


@dataclass(frozen=True)
class Source:
    """One table of the manifest. The head of `sources.toml` explains the keys."""

    name: str
    kind: str
    maker: str = ""
    licence: str = ""
    repository: str = ""
    revision: str = "HEAD"
    package: str = ""
    archive: str = ""
    paths: list[str] = field(default_factory=lambda: ["*"])
    exclude: list[str] = field(default_factory=list)
    clip_licences: str = ""
    group: str = ""
    speaker_tables: str = ""
    split: str = "train"
    validation: list[str] = field(default_factory=list)
    test: list[str] = field(default_factory=list)
    weight: float = 1.0
    min_range_db: float = 38.0
    min_fall_db: float = 0.0
    max_clipped: float = 2e-4
    group_minutes: float = float("inf")
    clip_seconds: float = 600.0

    def holds(self, path: str) -> bool:
        return matches(path, self.paths) and not matches(path, self.exclude)

    def group_of(self, path: str) -> str:
        found = re.search(self.group, path)
        if found is None:
            raise SystemExit(f"{self.name}: the pattern {self.group} finds no group in {path}")
        return "-".join(part for part in found.groups() if part)

    def split_of(self, group: str) -> str:
        if matches(group, self.test):
            return "test"
        return "validation" if matches(group, self.validation) else self.split


def matches(name: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


def read_manifest(path: Path = MANIFEST) -> list[Source]:
    sources = []
    for name, table in tomllib.loads(path.read_text(encoding="utf-8")).items():
        try:
            source = Source(name, **table)
        except TypeError as error:
            raise SystemExit(f"{path}, [{name}]: {error}") from None
        if source.kind not in KINDS or source.split not in SPLITS:
            raise SystemExit(f"{path}, [{name}]: kind is one of {KINDS}, split one of {SPLITS}")
        if bool(source.repository) == bool(source.package):
            raise SystemExit(f"{path}, [{name}]: give either a repository or a package")
        if not (source.maker and source.licence):
            raise SystemExit(f"{path}, [{name}]: name its maker and its licence")
        sources.append(source)
    return sources
