"""The figures of scores: the paper's 6 and 7, and the comparison of trackers."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.publications.corpus import NOISES, SNRS_DB
from benchmarks.publications.experiment import NOISY, Results
from benchmarks.publications.methods import ESTIMATORS, TRACKERS
from benchmarks.publications.style import LINES, panels
from benchmarks.publications.summary import along

_LABELS = {"pesq": "WB-PESQ improvement", "nr": "NR (dB)", "ssnr": "SSNR (dB)"}


def estimator_comparison(results: Results, speech_psd: str, number: int) -> Figure:
    title = f"Figure {number}. Speech PSD by {speech_psd}: means over five noises, 95% intervals"
    figure, three = panels(3, title)
    methods = {label: f"{speech_psd}, {label}" for label in ESTIMATORS}
    for axes, measure in zip(three, _LABELS, strict=True):
        _over_snr(axes, results, methods, measure)
    three[-1].legend()
    return figure


def tracker_comparison(results: Results) -> Figure:
    figure, (errors, variances, quality) = panels(3, "The noise trackers, with 95% intervals")
    width = 0.8 / len(TRACKERS)
    for axes, measure, label in (
        (errors, "mean_db", "mean log error (dB)"),
        (variances, "variance", "variance of the log error (dB²)"),
    ):
        for index, name in enumerate(TRACKERS):
            means, half_widths = along(results[name, measure], axis=1)
            places = np.arange(len(NOISES)) + (index + 0.5) * width - 0.4
            axes.bar(places, means, width, yerr=half_widths, label=name)
        axes.set_xticks(range(len(NOISES)), NOISES, rotation=25)
        axes.set_ylabel(label)
    _over_snr(quality, results, {name: name for name in TRACKERS}, "pesq")
    figure.legend(*errors.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _over_snr(axes: Axes, results: Results, methods: Mapping[str, str], measure: str) -> None:
    for (label, name), line in zip(methods.items(), LINES, strict=False):
        scores = results[name, measure] - (results[NOISY, "pesq"] if measure == "pesq" else 0)
        axes.errorbar(SNRS_DB, *along(scores, axis=2), fmt=line, capsize=3, label=label)
    if np.isnan(scores).all():
        axes.text(0.5, 0.5, "not measured", ha="center", transform=axes.transAxes)
    axes.set(xlabel="input SNR (dB)", ylabel=_LABELS[measure], xticks=SNRS_DB)
