"""An `Analysis` as a matplotlib figure."""

from __future__ import annotations

import io
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from unhiss.errors import InputError, MissingExtraError
from unhiss.pictures.panels import SNR_RANGE_DB, Panel, frequency_ticks, panels, snr_curve
from unhiss.pictures.summary import Analysed, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_analysis(analysis: Analysed) -> Figure:
    """The spectrograms, the tracked noise, the gain, the confidence and the estimated SNR.

    A notebook shows the figure; elsewhere, call its `savefig`. Channels are averaged.
    """
    figure = new_figure(9, 11)
    if not len(analysis.enhanced):
        raise InputError("there is nothing to plot: the audio is empty")
    summary = Summary()
    summary.add(analysis)
    pictures = panels(summary)
    *rows, last = figure.subplots(len(pictures) + 1, sharex=True)
    draw_panels(figure, rows, pictures, summary)
    snr = snr_curve(summary)
    last.stairs(snr, np.linspace(*summary.extent, len(snr) + 1), baseline=None)
    last.set_title("Estimated SNR", loc="left", fontsize="medium")
    last.set(xlim=(0, len(analysis.enhanced) / analysis.rate), ylim=SNR_RANGE_DB)
    last.set(xlabel="Seconds", ylabel="dB")
    return figure


def new_figure(width: float, height: float) -> Figure:
    """A figure that pyplot does not hold on to, and that a notebook shows all the same."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise MissingExtraError("Plotting", "plot") from None
    figure = Figure(figsize=(width, height), layout="constrained")
    figure._repr_png_ = partial(_png, figure)  # type: ignore[attr-defined]
    return figure


def draw_panels(figure: Figure, rows: list[Any], pictures: list[Panel], summary: Summary) -> None:
    """One picture on each of `rows`, and a colour bar for each scale."""
    from matplotlib.colors import LinearSegmentedColormap

    ticks = frequency_ticks(summary)
    for scale in dict.fromkeys(panel.scale for panel in pictures):
        sharing = {a: p for a, p in zip(rows, pictures, strict=True) if p.scale == scale}
        for axes, panel in sharing.items():
            image = axes.imshow(
                panel.values.T,
                LinearSegmentedColormap.from_list(panel.name, scale.colours),
                vmin=scale.low,
                vmax=scale.high,
                origin="lower",
                aspect="auto",
                extent=(*summary.extent, 0, 1),
            )
            axes.set_title(panel.title, loc="left", fontsize="medium")
            axes.set_yticks(list(ticks), ticks.values(), fontsize="small")
            axes.set_ylabel("kHz")
        figure.colorbar(
            image, ax=list(sharing), label=scale.unit, aspect=10 * len(sharing), pad=0.01
        )


def _png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()
