"""One self-contained web page about one recording."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import math
import os
from numbers import Real
from pathlib import Path
from string import Template
from typing import Any

from unhiss.batch.progress import Progress
from unhiss.batch.results import Result
from unhiss.batch.single import check_distinct
from unhiss.batch.tracks import options_for
from unhiss.errors import InputError
from unhiss.files import Recording, atomic_write
from unhiss.files.reading import naming, open_recording
from unhiss.options import resolve
from unhiss.pictures.panels import panels
from unhiss.report import charts
from unhiss.report.excerpts import CLIP_S, Span, playable
from unhiss.report.headlines import headlines, sentence
from unhiss.report.survey import Survey, survey

# Pages get passed on, so tags such as a phone's location stay out.
_TAGS = ("title", "artist", "album", "date", "comment")
_LONGEST_TEXT = 300


def write_report(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    *,
    start: float = 0.0,
    duration: float | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> None:
    """Write an HTML page that plays and shows what `enhance_file` would do to `source`.

    Parameters
    ----------
    source, target : path
        The recording, and the page. Memory does not grow with the recording's length.
    start, duration : float, optional
        The part that the page covers, in seconds. The default is all of it.
    overwrite, progress, **options
        As for `unhiss.enhance_file`.

    Examples
    --------
    >>> from unhiss.sample import SAMPLE
    >>> write_report(SAMPLE, "report.html", start=1, duration=2, reduction_db=12)
    """
    options = options_for(source, options)
    resolve(**options)
    _check_stretch(start, duration)
    if Path(target).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{target}: the report is a web page, so end the name in .html")
    check_distinct(source, options, [target])
    # The page holds the audio, so it is as private as the recording.
    mode = os.stat(source).st_mode & 0o666
    with atomic_write(target, overwrite=overwrite, mode=mode) as draft:
        with naming(source), open_recording(source) as recording:
            found = survey(source, recording, start, duration, progress, options)
            details = _details(recording, options)
        if len(recording.tracks) > 1:
            recording.notes.append("the report covers only the first audio track")
        notes = tuple(dict.fromkeys(recording.notes))
        remarks = [*notes, *filter(None, [found.change.warning])]
        if start or duration:
            stretch = _between(Span(found.start, found.excerpts.seconds))
            remarks.insert(0, f"this page and its figures cover only {stretch} of the recording")
        page = _render(Path(source).name, details, remarks, found)
        draft.write_text(page, encoding="utf-8", errors="replace", newline="\n")
    Result(os.fspath(source), os.fspath(target), notes=notes).log()


def _details(recording: Recording, options: dict[str, Any]) -> dict[str, str]:
    settings = resolve(**options)
    chosen = {"preset": settings.preset, "reduction_db": settings.reduction_db}
    for name, value in options.items():
        if isinstance(value, str | os.PathLike):
            chosen[name] = Path(value).name
        elif value is not None and (value is not False or name == "link_channels"):
            chosen[name] = value if isinstance(value, int | float) else "custom"
    channels = {1: "mono", 2: "stereo"}.get(recording.channels, f"{recording.channels} channels")
    return {
        "Format": f"{recording.rate} Hz, {channels}",
        "Options": ", ".join(f"{name}={value}" for name, value in chosen.items()),
        **{name.title(): recording.tags[name] for name in _TAGS if recording.tags.get(name)},
    }


def _check_stretch(start: float, duration: float | None) -> None:
    if not (isinstance(start, Real) and 0 <= start < math.inf):
        raise InputError(f"start must be a number of seconds from 0 up, not {start!r}")
    if not (duration is None or (isinstance(duration, Real) and 0 < duration < math.inf)):
        raise InputError(f"duration must be a number of seconds above 0, not {duration!r}")


def _between(span: Span) -> str:
    return f"{charts.clock(span.start)}–{charts.clock(span.start + span.length)}"


def _render(name: str, details: dict[str, str], notes: list[str], found: Survey) -> str:
    summary, excerpts = found.summary, found.excerpts
    shown = Span(found.start, excerpts.seconds)
    spans = [Span(found.start + start, length) for start, length in excerpts.spans]
    best = {k: Span(found.start + start, length) for k, (start, length) in excerpts.best.items()}
    best = best if shown.length > CLIP_S else {}
    if len(spans) > 1:
        notes = [
            *notes,
            f"the player holds {charts.clock(sum(span.length for span in spans))} of the audio, "
            "marked in green. A report with --start and --duration plays any other part",
        ]
    length = charts.clock(shown.length) if shown.length >= 60 else f"{shown.length:.3g} s"
    markup, style, script = (
        Path(__file__).with_suffix(end).read_text("utf-8") for end in (".html", ".css", ".js")
    )
    figures = [charts.picture(panel, summary, shown) for panel in panels(summary)]
    figures += [charts.snr_chart(summary, shown), charts.spectrum_chart(summary)]
    players = [
        f'<label>{track.title()} <audio controls preload="none" data-track="{track}" '
        f'src="{charts.data_url("audio/mpeg", data)}"></audio></label>'
        for track, data in playable(excerpts).items()
    ]
    return Template(markup).substitute(
        name=_text(name),
        length=length,
        headlines="".join(
            f'<div><dt>{title}</dt><dd class="value">{value}</dd><dd>{meaning}</dd></div>'
            for title, value, meaning in headlines(found.change)
        ),
        stretches="".join(
            f'<button type="button" data-span="{json.dumps(span)}"><b>{number}</b> {label} '
            f"<small>{_between(span)}</small></button>"
            for number, (label, span) in zip("AB", best.items(), strict=False)
        ),
        details=_definitions(details),
        notes="".join(f'<p class="note">{_text(sentence(n))}</p>' for n in notes),
        figures="\n".join(figures),
        players="\n".join(players),
        shown=json.dumps(shown),
        spans=json.dumps(spans),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _definitions(entries: dict[str, str]) -> str:
    return "".join(f"<div><dt>{k}</dt><dd>{_text(v)}</dd></div>" for k, v in entries.items())


def _text(text: str) -> str:
    return html.escape(text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…")
