"""Measuring one file, alone or beside its output."""

from __future__ import annotations

from dataclasses import replace

from unhiss.batch.effects import FIRST_TRACK
from unhiss.batch.progress import Progress
from unhiss.batch.results import Result
from unhiss.files.reading import Place, name_of, naming, open_recording
from unhiss.files.recording import Recording
from unhiss.measuring import Measurement, Meter


def measure_file(source: Place, *, progress: Progress | None = None) -> Measurement:
    """`unhiss.measure` for a file, in constant memory.

    Parameters
    ----------
    source : path or binary stream
        Of several audio tracks, the first is measured.
    progress : callable, optional
        Is called with the seconds done and the total, or None if that is not known.

    Returns
    -------
    Measurement
        Warnings about the file, such as that it is cut off, are among its `notes`.

    Examples
    --------
    >>> from unhiss.sample import SAMPLE
    >>> 5 < measure_file(SAMPLE).snr_db < 15
    True
    """
    with naming(source), open_recording(source) as recording:
        meter, done = Meter(recording.rate, recording.channels), 0
        for block in recording.blocks():
            meter.add(block)
            done += len(block)
            if progress:
                progress(
                    done / recording.rate, recording.frames and recording.frames / recording.rate
                )
    figures = meter.measurement()
    return replace(figures, notes=(*figures.notes, *_warnings(recording)))


def compare_files(source: str, target: str, progress: Progress) -> Result:
    """What cleaning did to `source`, read from the output that it left at `target`."""
    result = Result(name_of(source), name_of(target), "exists")
    with naming(source), open_recording(source) as before, open_recording(target) as after:
        if (before.rate, before.channels) == (after.rate, after.channels):
            meter, lead = Meter(before.rate, before.channels, has_output=True), 0
            outputs = after.blocks()
            for block in before.blocks():
                meter.add(block)
                lead += len(block)
                while lead > 0 and (output := next(outputs, None)) is not None:
                    meter.add_output(output)
                    lead -= len(output)
                progress(0, None)
            if not lead and next(outputs, None) is None:
                return replace(result, change=meter.change())
    figures = measure_file(source, progress=progress)
    note = "the output has another rate, length or number of channels, so it is not compared"
    return replace(result, measurement=replace(figures, notes=(note, *figures.notes)))


def _warnings(recording: Recording) -> list[str]:
    """Those of reading. What a writer could not keep is of no concern here."""
    notes = [note for note in dict.fromkeys(recording.notes) if not note.startswith("not kept")]
    return notes + [FIRST_TRACK] * (len(recording.tracks) > 1)
