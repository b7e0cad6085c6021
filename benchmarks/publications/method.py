"""One way of enhancing a mixture, and the measures that are taken of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import unhiss
from benchmarks.publications.cache import Scores
from benchmarks.publications.corpus import LEAD, RATE, Mixture
from unhiss import evaluation, prior
from unhiss.framing import Framing, framing_for, stft
from unhiss.prior.fitted import level_band
from unhiss.settings import PRESETS

# The frames that lie wholly within the sentence, and the samples after the trackers have settled.
SENTENCE_FRAMES = slice(LEAD // framing_for(RATE).hop + 1, -2)
_SETTLED = slice(LEAD * 3 // 4, None)


@dataclass(frozen=True)
class Method:
    """Options of `unhiss.analyze`, constants of the preset to replace, and what is given away."""

    options: dict[str, Any]
    tuning: dict[str, Any] = field(default_factory=dict)
    true_level: bool = False
    true_noise: bool = False

    def analyze(self, mixture: Mixture) -> unhiss.Analysis:
        options = {"preset": "paper"} | self.options
        if self.true_level:
            options["prior"] = _prior_at_level_of(mixture.clean)
        if self.true_noise:
            options["noise"] = mixture.noise
        tuning = replace(PRESETS[options["preset"]].tuning, **self.tuning)
        return unhiss.analyze(mixture.noisy, RATE, tuning=tuning, **options)


def measure(mixture: Mixture, analysis: unhiss.Analysis) -> Scores:
    """What the gain did to the speech and to the noise."""
    # The gain acts linearly, so what it leaves of the noise is the rest of the output.
    speech = evaluation.apply_gain(mixture.speech, analysis.gain, RATE)
    noise = analysis.enhanced - speech
    clean, settled = mixture.clean, (mixture.noise, noise, mixture.speech)
    return {
        "ssnr": evaluation.speech_snr(clean, speech[LEAD:], RATE),
        "nr": evaluation.noise_reduction(mixture.noise[LEAD:], noise[LEAD:], clean, RATE),
        "musical": evaluation.musical_noise(*(x[_SETTLED] for x in settled), RATE),
    }


def measure_tracking(mixture: Mixture, noise_psd: np.ndarray) -> Scores:
    """The log error, and what the best constant factor would leave of it.

    An estimate of zero has no log error. Such points are counted instead.
    """
    estimate, reference = noise_psd[SENTENCE_FRAMES], mixture.reference_psd[SENTENCE_FRAMES]
    usable = estimate > 0
    estimate, reference = estimate[usable], reference[usable]
    rescaled = estimate / np.median(estimate / reference)
    return evaluation.log_error(estimate, reference)._asdict() | {
        "rescaled_db": evaluation.log_error(rescaled, reference).mean_db,
        "zeros_ppm": 1e6 * (1 - usable.mean()),
    }


def _prior_at_level_of(clean: np.ndarray) -> Callable[[Framing], Any]:
    """The prior as the paper has it: fixed in time, at the level of the clean speech."""
    fitted = prior.load("frequency-dependent")
    assert isinstance(fitted, prior.FittedPrior)

    def plugin(framing: Framing) -> Callable[[Any], tuple[Any, Any]]:
        first, count, to_level = level_band(framing)
        band = np.abs(stft(clean, RATE)[:, first : first + count]) ** 2
        level_db = 10 * np.log10(to_level * band.sum(axis=1).mean())
        mean_db = level_db + np.interp(framing.frequencies, fitted.frequencies, fitted.mean_db)
        spread_db = np.interp(framing.frequencies, fitted.frequencies, fitted.spread_db)
        return lambda frame: (mean_db - 10 * np.log10(frame.noise_psd), spread_db)

    return plugin
