import numpy as np
import pytest
from scipy import stats

import unhiss
from tests.signals import noisy_speech, white
from unhiss.gain import expected_gain, posterior_variance
from unhiss.prior import LearnedPrior, load

UNGUARDED = LearnedPrior({**load("learned").arrays, "guarded": False})


def arguments_of_the_integral(audio, rate, options, count):
    """γ, ξ̂, Q, μ and φ at `count` random bins, and those bins' flat indices."""
    rows = []

    def spy(frame):
        arrays = frame.posterior_snr, frame.prior_snr, frame.q, frame.mean_db, frame.spread_db
        rows.append(np.broadcast_arrays(*arrays))
        return 1

    unhiss.enhance(audio, rate, **{**options, "estimator": lambda framing: spy})
    arguments = np.transpose(rows, (1, 0, 2)).reshape(5, -1)
    chosen = np.random.default_rng(0).choice(arguments.shape[1], count)
    arguments[4, arguments[4] == 0] = 1  # the models of section IV have no φ
    return arguments[:, chosen], chosen


def table_errors_db(audio, rate, options, count):
    arguments, chosen = arguments_of_the_integral(audio, rate, options, count)
    fast = unhiss.analyze(audio, rate, reduction_db=100, **options).gain.ravel()[chosen]
    exact = expected_gain(
        *arguments, **{k: options[k] for k in options.keys() & {"estimator", "uncertainty"}}
    )
    return np.abs(20 * np.log10(fast / exact))[exact > 10 ** (-30 / 20)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        # Unguarded, because the offset would stay in for the plug-in that reads the arguments.
        pytest.param({"preset": "learned", "prior": UNGUARDED}, id="learned"),
        {"uncertainty": "linear"},
        {"speech_psd": "moving-average"},
        {"estimator": "stsa"},
        {"estimator": "lsa"},
        {"estimator": "lsa-log"},
        {"uncertainty": "laplace"},
        {"uncertainty": "nig", "estimator": "lsa"},
        {"uncertainty": "none", "estimator": "stsa"},
        {"prior": "uniform"},
        {"prior": "frequency-independent"},
    ],
    ids=str,
)
def test_the_table_equals_the_integral(options):
    errors = table_errors_db(noisy_speech(), 16000, {"preset": "paper", **options}, 3000)
    assert len(errors) > 300
    assert np.percentile(errors, 99.9) < 0.2


def test_the_gain_of_classic_equals_the_double_integral_over_both_psds():
    audio, options = noisy_speech(), {"preset": "classic"}
    arguments, chosen = arguments_of_the_integral(audio, 16000, options, 400)
    fast = unhiss.analyze(audio, 16000, reduction_db=100, **options).gain.ravel()[chosen]
    # The true PSDs, over the estimated noise PSD. Even steps in the logarithm weigh each by itself.
    speech, noise = np.geomspace(1e-11, 1e9, 600)[:, None], np.geomspace(0.1, 30, 120)
    noise_mass = stats.invgamma.pdf(noise, 12 / 2, scale=12 / 2) * noise  # a scaled inverse χ²
    exact = []
    for posterior_snr, prior_snr, q, mean_db, spread_db in arguments.T:
        prior = stats.norm.pdf(10 * np.log10(speech), mean_db, spread_db)
        observed = stats.expon.pdf(posterior_snr, scale=speech + noise)
        estimated = stats.gamma.pdf(1 + prior_snr, q, scale=(speech + noise) / q)
        weight = prior * noise_mass * observed * estimated
        exact.append(np.sum(weight * speech / (speech + noise)) / weight.sum())
    errors = np.abs(20 * np.log10(fast / exact))[np.array(exact) > 10 ** (-30 / 20)]
    assert len(errors) > 200
    assert np.percentile(errors, 99) < 0.2


def test_posterior_variance_equals_the_integral():
    audio = noisy_speech()
    arguments, chosen = arguments_of_the_integral(audio, 16000, {"preset": "paper"}, 500)
    seen = unhiss.analyze(audio, 16000, preset="paper")
    fast = (seen.posterior_variance / seen.noise_psd).ravel()[chosen]
    np.testing.assert_allclose(fast, posterior_variance(*arguments), rtol=0.1)


@pytest.mark.parametrize("preset", ["paper", "classic"])
@pytest.mark.parametrize("estimator", ["wiener", "lsa"])
def test_snrs_of_100_db_either_way(preset, estimator):
    audio = white(1, level=0.1)
    options = {"preset": preset, "estimator": estimator, "reduction_db": 40}
    kept = unhiss.enhance(audio, 16000, noise_psd=1e-12, **options)
    removed = unhiss.enhance(audio, 16000, noise_psd=1e8, **options)
    np.testing.assert_allclose(kept, audio, atol=1e-3)
    assert np.isfinite(removed).all()
    if estimator == "wiener":
        assert removed.std() < 0.2 * audio.std()
