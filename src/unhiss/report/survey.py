"""One pass over a recording, which gathers all that its page shows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from unhiss.analysis import analyses
from unhiss.batch.progress import Progress
from unhiss.batch.tracks import checked_blocks, stream_for_track
from unhiss.errors import InputError
from unhiss.files import Recording
from unhiss.files.reading import Place
from unhiss.framing import framing_for
from unhiss.measuring import Change, Meter
from unhiss.measuring.passage import Passage
from unhiss.pictures.summary import Summary
from unhiss.report.charts import clock
from unhiss.report.excerpts import Excerpts

NOISIEST, MOST_TAKEN = "Noisiest", "Most taken from speech"
_LEAD_IN_S = 20  # cleaned before a chosen start, so that the estimator has settled by then
_MOST_TAKEN_DB = 30.0  # what one frame can add to that score


@dataclass(frozen=True)
class Survey:
    """`start` is in the recording's seconds. The times in the other fields count from it."""

    start: float
    summary: Summary
    excerpts: Excerpts
    change: Change


def survey(
    source: Place,
    recording: Recording,
    start: float,
    duration: float | None,
    progress: Progress | None,
    options: dict[str, Any],
) -> Survey:
    """Clean and measure `duration` seconds of the first track from `start`, or all the rest."""
    rate, hop = recording.rate, framing_for(recording.rate).hop
    track, first = recording.tracks[0], round(start * rate)
    stop = np.inf if duration is None else first + max(round(duration * rate), 1)
    # On the frames that cleaning the whole recording would use.
    begin = max(first - _LEAD_IN_S * rate, 0) // hop * hop
    summary, excerpts = Summary(), Excerpts(rate)
    meter = Meter(
        rate,
        recording.channels,
        has_output=True,
        on_passage=lambda passage: excerpts.score(_scores(passage), hop),
    )

    def blocks() -> Iterator[np.ndarray]:
        read, total = 0, min(recording.frames or np.inf, stop) / rate
        for block in checked_blocks(track):
            at, block = read, block[: int(min(stop - read, len(block)))]
            read += len(block)
            shown = block[max(first - at, 0) :]
            excerpts.add("before", shown)
            meter.add(shown)
            yield block[max(begin - at, 0) :]
            if progress:
                progress(read / rate, total if total < np.inf else None)
            if read >= stop:
                break
        if read <= first:
            late = f"ends at {clock(read / rate)}, so it cannot start at {clock(start)}"
            raise InputError(f"the recording {late if read else 'is empty'}")

    early = first - begin
    for part in analyses(*stream_for_track(source, None, 0, track, blocks(), options, progress)):
        summary.add(part, since=(first - begin) / rate)
        cleaned, early = part.enhanced[early:], max(early - len(part.enhanced), 0)
        excerpts.add("after", cleaned)
        meter.add_output(cleaned)
    change = meter.change()
    excerpts.finish()
    return Survey(first / rate, summary, excerpts, change)


def _scores(passage: Passage) -> dict[str, Any]:
    """For each frame: its noise, and the dB taken from it if it is mostly speech."""
    is_voice = passage.speech_before > passage.before / 2
    kept = passage.speech_after[is_voice] / passage.speech_before[is_voice]
    taken = np.zeros(len(is_voice))
    taken[is_voice] = np.clip(-10 * np.log10(kept + 1e-30), 0, _MOST_TAKEN_DB)
    return {NOISIEST: passage.noise, MOST_TAKEN: taken}
