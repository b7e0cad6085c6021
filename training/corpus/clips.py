"""From a source's files to the clips that pass its filters, at each rate."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np

from training.corpus import voices
from training.corpus.decoding import AUDIO_SUFFIXES, decode, resampled
from training.corpus.manifest import KINDS, VOICES, Source, matches
from training.corpus.measures import Spectrogram, clipped_share, is_full_band
from training.corpus.packs import FULL_RATE, RATE, Audio, Clip, quantised, write_pack
from training.corpus.rooms import from_direct_path
from training.corpus.stores import Store, folder_store

_SHORTEST_SECONDS = 0.15


class Unfit(Exception):
    """A file is left out. The message is one word, to be counted."""


@dataclass
class Harvest:
    """Clips by split and rate, and how many files met each fate."""

    clips: dict[tuple[str, int], list[Clip]] = field(default_factory=lambda: defaultdict(list))
    fates: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        return ", ".join(f"{count} {fate}" for fate, count in self.fates.most_common())


def pack(folder: Path, kind: str, into: Path) -> None:
    """Filter and clean the recordings under `folder` into `into`/`kind`-16000 and -48000.

    Each sub-folder is one group. The second pack is written only if some clip reaches 14 kHz.
    """
    if kind not in KINDS:
        raise ValueError(f"kind must be one of {KINDS}, not {kind!r}")
    least = 0.0 if kind == "expressive" else 35.0
    source = Source(folder.name, kind, group="(.*)/|$", min_range_db=least)
    result = harvest(source, folder_store(folder))
    if not result.fates:
        raise SystemExit(f"{folder} holds no audio files ({', '.join(AUDIO_SUFFIXES)})")
    if not result.clips:
        raise SystemExit(f"no recording in {folder} can be used as {kind}: {result}")
    for rate in (RATE, FULL_RATE):
        write_pack(into / f"{kind}-{rate}", rate, result.clips["train", rate])


def harvest(source: Source, store: Store, seed: int = 0) -> Harvest:
    paths = [p for p in store.paths if p.lower().endswith(AUDIO_SUFFIXES) and source.holds(p)]
    speakers, free = _speakers(source, store), _freely_licensed(source, store)
    result, seconds = Harvest(), defaultdict[str, float](float)
    for n in np.random.default_rng(seed).permutation(len(paths)):
        path = paths[n]
        group = speakers.get(PurePosixPath(path).name) or source.group_of(path)
        try:
            if free is not None and not PurePosixPath(path).stem.startswith(free):
                raise Unfit("restricted")
            if seconds[group] >= 60 * source.group_minutes:
                raise Unfit("surplus")
            audio, rate = _prepared(source, path, store.read(path))
        except Unfit as reason:
            result.fates[str(reason)] += 1
            continue
        result.fates["kept"] += 1
        seconds[group] += len(audio) / rate
        for to in {RATE, rate}:
            clip = Clip(quantised(resampled(audio, rate, to)), f"{source.name}/{group}", path)
            result.clips[source.split_of(group), to].append(clip)
    return result


def _prepared(source: Source, path: str, data: bytes) -> tuple[Audio, int]:
    """The file as it is packed, at 48 kHz if it is full-band and else at 16."""
    decoded = decode(path, data)
    if decoded is None or not np.isfinite(decoded[0]).all():
        raise Unfit("unreadable" if data else "absent")
    audio, rate = decoded
    if not audio.any() or (source.kind != "rooms" and len(audio) < _SHORTEST_SECONDS * rate):
        raise Unfit("empty")
    longest = int(source.clip_seconds * rate)
    audio = audio[max(0, len(audio) - longest) // 2 :][:longest]
    if source.kind in VOICES:
        audio, to = _voice(source, audio, rate)
    else:
        to = FULL_RATE if is_full_band(np.pad(audio, 256), rate, voice=False) else RATE
        audio = resampled(audio, rate, to)
        audio = from_direct_path(audio, to) if source.kind == "rooms" else audio - audio.mean()
    if not audio.any():
        raise Unfit("indirect" if source.kind == "rooms" else "empty")
    return audio, to


def _voice(source: Source, audio: Audio, rate: int) -> tuple[Audio, int]:
    if clipped_share(audio) > source.max_clipped:
        raise Unfit("clipped")
    wide = resampled(audio, rate, RATE)
    spectrogram = Spectrogram.of(wide, RATE)
    if fault := voices.fault(spectrogram, source):
        raise Unfit(fault)
    if not is_full_band(audio, rate, voice=True):
        return voices.cleaned(wide, spectrogram), RATE
    full = resampled(audio, rate, FULL_RATE)
    return voices.cleaned(full, Spectrogram.of(full, FULL_RATE)), FULL_RATE


def _speakers(source: Source, store: Store) -> dict[str, str]:
    """The speaker of each file name, from tables in Common Voice's form."""
    tables = (p for p in store.paths if matches(p, [source.speaker_tables]))
    lines = (line for p in tables for line in store.read(p).decode(errors="replace").split("\n"))
    rows = (line.split("\t") for line in lines)
    return {row[1]: row[0][:12] for row in rows if len(row) > 1}


def _freely_licensed(source: Source, store: Store) -> tuple[str, ...] | None:
    """The stems of the files that a list in ESC-50's form marks as CC0 or CC BY."""
    if not source.clip_licences:
        return None
    text = store.read(source.clip_licences).decode(errors="replace")
    return tuple(re.findall(r"\[([\w-]+)\.ogg\].*\[(?:CC0|CC-BY)\]", text))
