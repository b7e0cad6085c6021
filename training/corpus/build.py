"""Harvest each source into a cache of its own, then join the caches into the corpus."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from training.corpus.clips import harvest
from training.corpus.manifest import KINDS, SPLITS, Source
from training.corpus.packs import FULL_RATE, RATE, Clip, Corpus, read_pack, write_pack
from training.corpus.stores import locate, opened

_HELD_OUT_SHARE = 0.1  # of the minutes of made voices


def build(
    sources: list[Source],
    output: Path,
    *,
    repositories: Path | None = None,
    made_minutes: float = 40.0,
    seed: int = 0,
    jobs: int = 1,
) -> None:
    caches = {source.name: output / "cache" / _cache_name(source, seed) for source in sources}
    missing = [source for source in sources if not caches[source.name].exists()]
    places = locate(missing, output / "cache" / "downloads", repositories)
    tasks = [(source, places[source.name], caches[source.name], seed) for source in missing]
    if jobs == 1:
        for task in tasks:
            _fill_cache(*task)
    else:
        with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
            for future in [pool.submit(_fill_cache, *task) for task in tasks]:
                future.result()
    for split in SPLITS:
        for kind in KINDS:
            for rate in (RATE, FULL_RATE):
                stems = [(s, caches[s.name] / f"{split}-{rate}") for s in sources if s.kind == kind]
                _write(output / split / f"{kind}-{rate}", rate, _joined(stems))
    for split in SPLITS:
        minutes = made_minutes * (1 if split == "train" else _HELD_OUT_SHARE)
        _make_voices(output, split, minutes, seed)


def _cache_name(source: Source, seed: int) -> str:
    """A name that changes with everything that changes the source's samples."""
    recipe = replace(source, weight=1.0, maker="", licence=""), seed
    return f"{source.name}-{_digest(repr(recipe).encode())}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:10]


def _fill_cache(source: Source, place: Path, cache: Path, seed: int) -> None:
    with opened(source, place) as store:
        result = harvest(source, store, seed)
    if not result.clips:
        raise SystemExit(f"{source.name} gave no clips: {str(result) or 'no path matches'}")
    partial = cache.with_name(cache.name + ".partial")
    shutil.rmtree(partial, ignore_errors=True)
    for (split, rate), clips in result.clips.items():
        write_pack(partial / f"{split}-{rate}", rate, clips)
    partial.rename(cache)
    print(f"{source.name}: {result}", flush=True)


def _joined(stems: list[tuple[Source, Path]]) -> Iterator[Clip]:
    for source, stem in stems:
        yield from (replace(clip, weight=source.weight) for clip in read_pack(stem))


def _make_voices(output: Path, split: str, minutes: float, seed: int) -> None:
    speech = output / split / f"speech-{RATE}"
    if not (minutes and speech.with_suffix(".json").exists()):
        return
    recipe = speech.with_suffix(".json").read_bytes() + repr((minutes, seed)).encode()
    cached = output / "cache" / f"made-{_digest(recipe)}"
    if not cached.with_suffix(".json").exists():
        from training.corpus.made import made_clips  # only this step needs pyworld

        write_pack(cached, RATE, made_clips(Corpus(speech), minutes, np.random.default_rng(seed)))
    _write(output / split / f"made-{RATE}", RATE, read_pack(cached))


def _write(stem: Path, rate: int, clips: Iterator[Clip]) -> None:
    if hours := write_pack(stem, rate, clips):
        print(f"{stem}: {hours:.3f} h", flush=True)
