"""One self-contained web page about one recording."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import os
from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from unhiss.analysis import analyze_blocks
from unhiss.batch.results import Result
from unhiss.batch.single import Progress, check_distinct
from unhiss.errors import InputError
from unhiss.files import Recording, atomic_write
from unhiss.files.reading import naming, open_recording
from unhiss.options import resolve
from unhiss.report import charts
from unhiss.report.excerpts import Excerpts, playable
from unhiss.report.panels import SNR_RANGE_DB, decibels, panels, snr_db
from unhiss.report.summary import Summary

# Pages get passed on, so tags such as a phone's location stay out.
_TAGS = ("title", "artist", "album", "date", "comment")
_LONGEST_TEXT = 300


def write_report(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> None:
    """Write an HTML page that plays and shows what `enhance_file` would do to `source`.

    The arguments are those of `unhiss.enhance_file`. Memory does not grow with the length.
    """
    resolve(**options)
    if Path(target).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{target}: the report is a web page, so end the name in .html")
    check_distinct(source, options, [target])
    # The page holds the audio, so it is as private as the recording.
    mode = os.stat(source).st_mode & 0o666
    with atomic_write(target, overwrite=overwrite, mode=mode) as draft:
        with naming(source), open_recording(source) as recording:
            summary, before, after = _analyse(recording, progress, options)
            details = _details(recording, options)
        notes = tuple(dict.fromkeys(recording.notes))
        page = _render(Path(source).name, details, notes, summary, before, after)
        draft.write_text(page, encoding="utf-8", errors="replace", newline="\n")
    Result(os.fspath(source), os.fspath(target), notes=notes).log()


def _analyse(
    recording: Recording, progress: Progress | None, options: dict[str, Any]
) -> tuple[Summary, Excerpts, Excerpts]:
    rate = recording.rate
    summary, before, after = Summary(), Excerpts(rate), Excerpts(rate)

    def blocks() -> Iterator[np.ndarray]:
        for block in recording.blocks():
            before.add(block)
            yield block
            if progress:
                progress(before.frames / rate, recording.frames and recording.frames / rate)

    for part in analyze_blocks(blocks(), rate, recording.channels, **options):
        summary.add(part)
        after.add(part.enhanced)
    if not before.frames:
        raise InputError("the recording is empty")
    if len(recording.tracks) > 1:
        recording.notes.append("the report covers only the first audio track")
    return summary, before, after


def _details(recording: Recording, options: dict[str, Any]) -> dict[str, str]:
    settings = resolve(**options)
    chosen = {"preset": settings.preset, "reduction_db": settings.reduction_db}
    for name, value in options.items():
        if isinstance(value, str | os.PathLike):
            chosen[name] = Path(value).name
        elif value is not None and value is not False:
            chosen[name] = value if isinstance(value, int | float) else "custom"
    channels = {1: "mono", 2: "stereo"}.get(recording.channels, f"{recording.channels} channels")
    return {
        "Format": f"{recording.rate} Hz, {channels}",
        "Options": ", ".join(f"{name}={value}" for name, value in chosen.items()),
        **{name.title(): recording.tags[name] for name in _TAGS if recording.tags.get(name)},
    }


def _headlines(summary: Summary, duration: float) -> dict[str, str]:
    result = {"Length": charts.clock(duration) if duration >= 60 else f"{duration:.3g} s"}
    mixture, noise = summary.total("before level"), summary.total("noise level")
    if not mixture:
        return result | {"Level": "silent"}
    snr, least = snr_db(mixture, noise), SNR_RANGE_DB[0]
    result["Estimated SNR"] = f"{round(snr)} dB" if snr > least else f"under {least} dB"
    result["Noise level"] = f"{round(decibels(noise))} dBFS"
    if pauses := summary.total("pause"):
        result["Pauses lowered by"] = f"{round(summary.total('drop in pauses') / pauses)} dB"
    return result


def _render(
    name: str,
    details: dict[str, str],
    notes: tuple[str, ...],
    summary: Summary,
    before: Excerpts,
    after: Excerpts,
) -> str:
    duration, spans = before.frames / before.rate, before.spans
    if len(spans) > 1:
        notes += (f"the player holds {len(spans)} excerpts, marked along the foot of each picture",)
    markup, style, script = (
        Path(__file__).with_suffix(end).read_text("utf-8") for end in (".html", ".css", ".js")
    )
    figures = [charts.picture(panel, summary, duration) for panel in panels(summary)]
    figures += [charts.snr_chart(summary, duration), charts.spectrum_chart(summary)]
    players = [
        f'<label>{track.title()} <audio controls preload="none" data-track="{track}" '
        f'src="{charts.data_url("audio/mpeg", data)}"></audio></label>'
        for track, data in playable(before, after).items()
    ]
    return Template(markup).substitute(
        name=_text(name),
        headlines=_definitions(_headlines(summary, duration)),
        details=_definitions(details),
        notes="".join(f'<p class="note">{_text(n[0].upper() + n[1:])}.</p>' for n in notes),
        figures="\n".join(figures),
        players="\n".join(players),
        duration=duration,
        spans=json.dumps(spans),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _definitions(entries: dict[str, str]) -> str:
    return "".join(f"<div><dt>{k}</dt><dd>{_text(v)}</dd></div>" for k, v in entries.items())


def _text(text: str) -> str:
    return html.escape(text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…")
