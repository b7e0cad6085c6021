"""The paper's figure 8: how often listeners preferred the candidate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from unhiss.errors import MissingExtraError
from unhiss.evaluation.listening.key import QUESTIONS, Key
from unhiss.evaluation.listening.results import Preference

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GROUP_WIDTH = 0.8
_LONGEST_NAME = 50


def draw(preferences: Sequence[Preference], key: Key | None = None) -> Figure:
    """A bar per condition and question, with its votes, its 95% interval and its stars.

    With the test's `key`, the title names the two systems and counts the listeners.
    """
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise MissingExtraError("The figure", "plot") from None

    conditions = list(dict.fromkeys(preference.condition for preference in preferences))
    width = _GROUP_WIDTH / len(conditions)
    figure = Figure(figsize=(5.5 + 0.7 * len(conditions), 4.6), dpi=120, layout="constrained")
    axes = figure.subplots()
    groups, turn = [], 90 if len(conditions) > 1 else 0
    for index, condition in enumerate(conditions):
        rows = [preference for preference in preferences if preference.condition == condition]
        places = np.arange(len(rows)) + (index + 0.5) * width - _GROUP_WIDTH / 2
        share, low, high = 100 * np.array([(row.share, row.low, row.high) for row in rows]).T
        bars = axes.bar(places, share, width, yerr=(share - low, high - share), capsize=3)
        groups.append(bars[0])
        for place, top, row in zip(places, high, rows, strict=True):
            axes.text(place, top, row.stars, ha="center", va="bottom")
            votes = f"{row.votes}/{row.total}"
            axes.text(place, -1.5, votes, ha="center", va="top", rotation=turn, fontsize="small")
    axes.axhline(50, color="black", linestyle="--", linewidth=0.8)
    axes.set_xticks(range(len(QUESTIONS)), [f"{c}\n{name}" for c, (name, _) in QUESTIONS.items()])
    digits = len(str(max(row.total for row in preferences)))
    axes.set(ylim=(-(4 + 7 * digits) if turn else -8, 110), yticks=range(0, 101, 25))
    axes.set_ylabel("Preference for the candidate (%)")
    legend_text = "Votes, 95% intervals;  * p < 0.05   ** p < 0.01   *** p < 0.001"
    axes.set_title(legend_text, fontsize="medium")
    if key:
        first = preferences[0]
        listeners = first.total // sum(r.condition == first.condition for r in key.recordings)
        title = (
            f"Candidate: {_drawable(key.candidate)}\nBaseline: {_drawable(key.baseline)}\n"
            f"Listeners: {listeners}.  Votes: {sum(row.total for row in preferences)}"
        )
        figure.suptitle(title, fontsize="medium", parse_math=False)
    if any(conditions):
        names = [_drawable(name) or "(top folder)" for name in conditions]
        legend = figure.legend(groups, names, loc="outside lower center", ncols=4, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def _drawable(name: str) -> str:
    """The end of a folder's name, without bytes that no font can draw."""
    text = name.encode(errors="replace").decode()
    return text if len(text) <= _LONGEST_NAME else "…" + text[-_LONGEST_NAME:]
