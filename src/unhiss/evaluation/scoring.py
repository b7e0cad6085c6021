"""Score pairs of files, and save the scores as a table."""

from __future__ import annotations

import csv
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field
from pathlib import Path

from unhiss.batch.results import describe
from unhiss.batch.table import as_text
from unhiss.errors import MissingExtraError, UnhissError
from unhiss.evaluation._signals import Floats
from unhiss.evaluation.alignment import align
from unhiss.evaluation.pairing import Pair
from unhiss.evaluation.quality import pesq, si_sdr, stoi
from unhiss.files import read_audio

MEASURES: dict[str, Callable[[Floats, Floats, int], float]] = {
    "pesq": pesq,
    "stoi": stoi,
    "si_sdr": lambda clean, test, rate: si_sdr(clean, test),
}


@dataclass
class FileScores:
    """One file's scores by measure, why any are missing, and what was done to align it."""

    file: str
    rate: int | None = None
    scores: dict[str, float] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)


def score_pair(pair: Pair) -> FileScores:
    """Score the second file against the clean first one. PESQ is left out if not installed."""
    result = FileScores(pair.name)
    if pair.first is None or pair.second is None:
        side = "clean" if pair.first is None else "test"
        result.problems.append(f"there is no {side} file of this name")
        return result
    try:
        clean, rate = read_audio(pair.first)
        reference, other, result.changes = align(clean, rate, *read_audio(pair.second))
    except Exception as error:  # one pair's failure must not end the run
        result.problems.append(describe(error))
        return result
    result.rate = rate
    for name, measure in MEASURES.items():
        try:
            result.scores[name] = measure(reference, other, rate)
        except MissingExtraError:
            continue
        except Exception as error:
            if describe(error) not in result.problems:
                result.problems.append(describe(error))
    return result


def score_pairs(pairs: list[Pair], jobs: int | None) -> Generator[FileScores, None, None]:
    """`score_pair` of each, in order, on `jobs` processes or else on every core."""
    from unhiss.batch.pools import LocalPool
    from unhiss.cores import cores

    jobs = min(jobs or cores(), len(pairs))
    if jobs == 1:
        yield from map(score_pair, pairs)
        return
    with LocalPool(jobs, warm_up=lambda: None) as pool:
        try:
            yield from pool.map(score_pair, pairs)
        except BrokenExecutor as error:
            raise UnhissError("a worker died, perhaps for lack of memory: try --jobs 1") from error


def write_csv(results: Iterable[FileScores], path: Path) -> None:
    """A row per file under `file,pesq,stoi,si_sdr`. A missing score is an empty cell."""
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        file.write(",".join(["file", *MEASURES]) + "\r\n")
        for result in results:
            cells = (round(result.scores[m], 5) if m in result.scores else "" for m in MEASURES)
            table.writerow([as_text(result.file), *cells])
