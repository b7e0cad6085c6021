"""The parts of the study. Each gives its figures by file name, and its tables as Markdown."""

from __future__ import annotations

from collections.abc import Callable

from matplotlib.figure import Figure

from benchmarks.publications import methods, model_checks, model_figures, result_figures
from benchmarks.publications.compensation import swap_compensations
from benchmarks.publications.corpus import Corpus
from benchmarks.publications.experiment import NOISY, Experiment, Results
from benchmarks.publications.tables import Row, overall, split

Output = tuple[dict[str, Figure], str]


def model(corpus: Corpus, experiment: Experiment) -> Output:
    figures = {
        "figure-1": model_figures.figure_1(),
        "figure-2": model_figures.figure_2(corpus.sentences),
        "figure-3": model_figures.figure_3(),
        "figure-4": model_figures.figure_4(),
        "figure-5": model_figures.figure_5(),
        "control-functions": model_figures.control_functions(),
    }
    fits = model_checks.prior_fit(corpus.sentences) + model_checks.hyperprior_fit()
    return figures, model_checks.gains() + fits


def paper(corpus: Corpus, experiment: Experiment) -> Output:
    results = experiment.run(methods.PAPER)
    wiener, linear, nonlinear = methods.ESTIMATORS
    pairs = ((linear, wiener), (nonlinear, wiener), (nonlinear, linear))
    rows: list[Row] = [(NOISY,), *((name,) for name in methods.PAPER)]
    rows += [(name, NOISY) for name in methods.PAPER]
    rows += [(f"{psd}, {a}", f"{psd}, {b}") for psd in methods.SPEECH_PSDS for a, b in pairs]
    rows += [(f"TCS, {name}", f"moving average, {name}") for name in methods.ESTIMATORS]
    figures = {
        f"figure-{number}": result_figures.estimator_comparison(results, psd, number)
        for number, psd in enumerate(methods.SPEECH_PSDS, start=6)
    }
    return figures, _tables(results, rows, "pesq", "raw_pesq")


def trackers(corpus: Corpus, experiment: Experiment) -> Output:
    results = experiment.run(methods.TRACKING)
    rows: list[Row] = [(name,) for name in methods.TRACKING]
    rows += [("ms-mmse", "ms"), ("ms-mmse", "ms-mse"), ("ms-mmse", "spp")]
    figures = {"trackers": result_figures.tracker_comparison(results)}
    return figures, _tables(results, rows, "mean_db", "variance", "pesq")


def compensation(corpus: Corpus, experiment: Experiment) -> Output:
    results = swap_compensations(corpus)
    rows: list[Row] = [(name,) for name, measure in results if measure == "mean_db"]
    rows += [("MMSE, Martin's", "MS, Martin's"), ("MMSE, capped", "MS, capped")]
    return {}, overall(results, rows) + split(results, rows, "mean_db", "noise")


def probes(corpus: Corpus, experiment: Experiment) -> Output:
    """On a fifth of the mixtures of half the sentences; the known noise as in section VII-C."""
    results = experiment.run(
        methods.PAPER | methods.PROBES,
        lambda mixture: mixture.fifth == 0 and 2 * mixture.sentence < len(corpus.sentences),
    )
    rows: list[Row] = [
        ("moving average, nonlinear (14)", "moving average, Wiener"),
        ("TCS, nonlinear (14)", "TCS, Wiener"),
        ("moving average, (14), absent speech", "moving average, Wiener"),
        ("TCS, (14), absent speech", "TCS, Wiener"),
        ("TCS, (14), true level", "TCS, Wiener"),
        ("light TCS, (14)", "light TCS, Wiener"),
        ("light TCS, Wiener", "TCS, Wiener"),
        ("TCS, nonlinear (14)", "TCS, (14), one prior"),
    ]
    known = experiment.run(
        methods.KNOWN_NOISE,
        lambda mixture: mixture.noise_name == "pink" and abs(mixture.snr_db) == 5,
    )
    known_rows = [tuple(reversed(methods.KNOWN_NOISE))]
    text = "".join(split(known, known_rows, m, "SNR") for m in ("ssnr", "nr", "musical", "pesq"))
    return {}, _tables(results, rows, "pesq") + text


def _tables(results: Results, rows: list[Row], *detailed: str) -> str:
    details = (split(results, rows, m, by) for m in detailed for by in ("SNR", "noise"))
    return overall(results, rows) + "".join(details)


PARTS: dict[str, Callable[[Corpus, Experiment], Output]] = {
    part.__name__: part for part in (model, paper, trackers, compensation, probes)
}
