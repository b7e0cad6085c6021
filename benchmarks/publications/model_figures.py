"""The figures that need no mixtures: the paper's 1 to 5, and the control functions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import norm

from benchmarks.publications.corpus import RATE
from benchmarks.publications.methods import ESTIMATORS
from benchmarks.publications.style import LINES, panels
from unhiss import prior
from unhiss.framing import framing_for
from unhiss.gain.integral import expected_gain
from unhiss.gain.weight import DENSITIES, NEPERS_PER_DB, log_likelihood, weighted_mean
from unhiss.noise.minimum_statistics import control
from unhiss.prior.fit import speech_levels_db

_Q = 10
_LEVEL_LABEL = "dB re speech level"


def speech_prior(speech: np.ndarray, density: str) -> np.ndarray:
    """The scale mixture (9) for real-valued speech and a PSD estimate of 1."""
    log_psd = np.linspace(-30, 6, 2000)
    oracle = norm.pdf(speech[:, None], scale=np.exp(log_psd / 2))
    return weighted_mean(DENSITIES[density](log_psd, 0.0, None), oracle)


def figure_1() -> Figure:
    figure, both = panels(2, "Figure 1. The speech prior (9) for a PSD estimate of 1")
    speech = np.linspace(-4, 4, 401)
    curves = {
        "Dirac: Gaussian": norm.pdf(speech),
        "exponential: Laplace": speech_prior(speech, "exponential"),
        "inverse Gaussian: NIG": speech_prior(speech, "inverse-gaussian"),
    }
    for axes, scale in zip(both, ("linear", "log"), strict=True):
        for (label, curve), line in zip(curves.items(), LINES, strict=False):
            axes.plot(speech, curve, line, label=label)
        axes.set(xlabel="S", ylabel="probability density", yscale=scale)
    both[1].legend()
    return figure


def figure_2(sentences: Sequence[np.ndarray]) -> Figure:
    figure, (axes,) = panels(1, "Figure 2. $|S|^2$ at 1 kHz")
    band = np.searchsorted(framing_for(RATE).frequencies, 1000)
    levels = np.concatenate([speech_levels_db(clean, RATE)[:, band] for clean in sentences])
    absent, levels = np.isnan(levels).mean(), levels[np.isfinite(levels)]
    axes.hist(
        levels, 60, density=True, color="0.75", label=f"sentences ({absent:.0%} cut as absent)"
    )
    shipped = _fitted("frequency-dependent")
    at_1_khz = [
        np.interp(1000, shipped.frequencies, x) for x in (shipped.mean_db, shipped.spread_db)
    ]
    grid = np.linspace(-55, 35, 300)
    fits = {"their fit": (levels.mean(), levels.std()), "shipped prior": at_1_khz}
    for (label, (mean, spread)), line in zip(fits.items(), LINES, strict=False):
        text = f"{label}: μ = {mean:.1f}, φ = {spread:.1f} dB"
        axes.plot(grid, norm.pdf(grid, mean, spread), line, label=text)
    axes.set(xlabel=f"$|S|^2$ ({_LEVEL_LABEL})", ylabel="probability density")
    axes.margins(y=0.4)
    axes.legend()
    return figure


def figure_3() -> Figure:
    figure, (means, spreads) = panels(2, "Figure 3. The shipped prior (12) over frequency")
    hertz = framing_for(RATE).frequencies
    for name, line in zip(("frequency-dependent", "frequency-independent"), LINES, strict=False):
        fitted = _fitted(name)
        for axes, values in ((means, fitted.mean_db), (spreads, fitted.spread_db)):
            axes.plot(hertz / 1000, np.interp(hertz, fitted.frequencies, values), line, label=name)
    means.set(xlabel="frequency (kHz)", ylabel=f"mean μ ({_LEVEL_LABEL})")
    spreads.set(xlabel="frequency (kHz)", ylabel="standard deviation φ (dB)")
    means.legend()
    return figure


def figure_4() -> Figure:
    title = "Figure 4. The uncertainty model for an estimate of 0 dB, Q = 10, μ = 10 dB, φ = 9 dB"
    figure, both = panels(2, title)
    psd = np.linspace(0.002, 5, 1000)
    log_normal = DENSITIES["log-normal"](np.log(psd), 10 * NEPERS_PER_DB, 9 * NEPERS_PER_DB)
    for axes, snr_db in zip(both, (5, -5), strict=True):
        snr = 10 ** (snr_db / 10)
        hyperprior, hhp = log_likelihood(np.log(psd * snr), _Q, 1 + snr), log_normal - np.log(psd)
        logs = {"hyperprior (11)": hyperprior, "prior (12)": hhp, "product (10)": hyperprior + hhp}
        for (label, curve), line in zip(logs.items(), LINES, strict=False):
            axes.plot(psd, np.exp(curve - curve.max()), line, label=label)
        axes.set(xlabel="true speech PSD", ylabel="density re its peak")
        axes.set_title(f"estimated SNR {snr_db} dB")
    both[0].legend()
    return figure


def figure_5() -> Figure:
    title = "Figure 5. Input and output for a PSD estimate equal to the noise, Q = 10, φ = 3 dB"
    figure, three = panels(3, title)
    amplitude = np.linspace(0, 6, 121)
    for axes, mean_db in zip(three, (0, 10, -10), strict=True):
        for (label, uncertainty), line in zip(ESTIMATORS.items(), LINES, strict=False):
            gain = expected_gain(amplitude**2, 1, _Q, mean_db, 3, uncertainty=uncertainty)
            axes.plot(amplitude, gain * amplitude, line, label=label)
        axes.set(xlabel=r"$|Y|/\sigma_V$", ylabel=r"$|\hat{S}|/\sigma_V$", ylim=(0, 6))
        axes.set_title(f"μ = estimate {mean_db:+} dB")
    three[0].legend()
    return figure


def control_functions() -> Figure:
    figure, (axes,) = panels(1, "The control functions of Minimum Statistics")
    snr_db = np.linspace(-15, 15, 601)
    for method, line in zip(("ms-mse", "ms", "ms-mmse"), LINES, strict=False):
        axes.plot(snr_db, control(10 ** (snr_db / 10), method), line, label=method)
    axes.set(xlabel=r"smoothed a posteriori SNR $\hat{\gamma}$ (dB)", ylabel="smoothing factor α")
    axes.legend()
    return figure


def _fitted(name: str) -> prior.FittedPrior:
    fitted = prior.load(name)
    assert isinstance(fitted, prior.FittedPrior)
    return fitted
