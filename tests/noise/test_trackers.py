import numpy as np
import pytest

import unhiss
from tests.signals import noisy_speech, white
from unhiss import InputError, noise
from unhiss.framing import stft
from unhiss.noise.minimum_statistics import control

METHODS = ["spp", "ms", "ms-mse", "ms-mmse"]


def power_of(audio):
    return np.abs(stft(audio, 16000)) ** 2


def literal_spp(power):
    x, mean_presence = 10**1.5, 0.5
    result = list(np.cumsum(power[:5], axis=0) / np.arange(1, 6)[:, None])
    for periodogram in power[5:]:
        psd = result[-1]
        p = 1 / (1 + (1 + x) * np.exp(-periodogram / psd * x / (1 + x)))
        mean_presence = 0.9 * mean_presence + 0.1 * p
        p = np.where(mean_presence > 0.99, np.minimum(p, 0.99), p)
        result.append(0.8 * psd + 0.2 * ((1 - p) * periodogram + p * psd))
    return np.array(result)


def literal_minimum_statistics(power, method, tracked=None):
    """`tracked` is fed back in place of its own estimate, so that rounding cannot build up."""
    result = list(np.cumsum(power[:5], axis=0) / np.arange(1, 6)[:, None])
    psd = smoothed = m1 = result[-1]
    m2, correction = m1**2 * 1.2, 1.0
    ring = np.full((8, len(psd)), np.inf)
    minimum, sub_minimum, flagged = ring[0].copy(), ring[0].copy(), np.zeros(len(psd), bool)
    for n, periodogram in enumerate(power[5:]):
        seen = psd if tracked is None else tracked[n + 4]
        a = control(smoothed / seen, method)
        if method == "ms":
            lag = smoothed.sum() / periodogram.sum() - 1
            correction = 0.7 * correction + 0.3 * max(1 / (1 + lag**2), 0.7)
            least = min(0.3, (smoothed.sum() / psd.sum()) ** -0.25)
            a = np.maximum(0.96 * correction / (1 + (smoothed / psd - 1) ** 2), least)
        smoothed = a * smoothed + (1 - a) * periodogram
        b, cap, bias = (0.8, 0.02, 1.5) if method == "ms-mmse" else (np.fmin(a**2, 0.8), 0.5, 1)
        m1, m2 = b * m1 + (1 - b) * smoothed, b * m2 + (1 - b) * smoothed**2
        inverse_q = np.clip((m2 - m1**2) / (2 * seen**2), 1e-12, cap)
        compensated = bias * (1 + 2.12 * np.sqrt(inverse_q.mean())) * smoothed
        whole, sub = (
            compensated * (1 + 2 * (d - 1) * (1 - m) / (1 / inverse_q - 2 * m))
            for d, m in ((96, 0.875), (12, 0.6332))
        )
        lowered = whole < minimum
        minimum, sub_minimum = np.where(lowered, [whole, sub], [minimum, sub_minimum])
        if n % 12 == 11:
            ring[n // 12 % 8] = minimum
            psd = ring.min(axis=0)
            slope = [8, 4, 2, 1.2][np.searchsorted([0.03, 0.05, 0.06], inverse_q.mean())]
            rises = flagged & ~lowered & (psd < sub_minimum) & (sub_minimum < slope * psd)
            psd[rises] = ring[:, rises] = sub_minimum[rises]
            flagged[:], minimum[:] = False, np.inf
        elif n % 12:
            flagged |= lowered
            psd = np.minimum(psd, sub_minimum)
        result.append(psd)
    return np.array(result)


def test_spp_equals_its_equations():
    power = power_of(noisy_speech())
    np.testing.assert_allclose(noise.track(power, 16000), literal_spp(power), rtol=0.01)


@pytest.mark.parametrize("method", METHODS[1:])
def test_minimum_statistics_equals_its_equations(method):
    # Without Martin's limits the recursion amplifies rounding errors, so less is compared.
    power = power_of(noisy_speech())[: 220 if method == "ms" else 30]
    ratio = noise.track(power, 16000, method) / literal_minimum_statistics(power, method)
    assert np.mean(np.abs(ratio - 1) < 0.02) > 0.97


@pytest.mark.parametrize("method", METHODS[2:])
def test_they_also_do_over_several_windows_when_fed_the_same_estimate(method):
    power = power_of(noisy_speech())[:300]
    tracked = noise.track(power, 16000, method)
    ratio = tracked / literal_minimum_statistics(power, method, tracked.astype(float))
    assert np.mean(np.abs(ratio[100:] - 1) < 0.02) > 0.97


def literal_doubt_db(first):
    """How far the estimate is lowered after the frames `first`."""
    age, heard = len(first), first.sum(axis=0)
    formants = np.abs(np.diff(np.log(heard[1:113].reshape(14, 8).sum(axis=1)))).mean()
    levels = np.log(first[:, 4:256].sum(axis=1))
    swing = max(levels[0] + np.log(2), *levels[1:]) - levels[1:].min() if age > 1 else 0
    rumble = np.clip(np.log(heard[1:3].sum() / heard[4:256].sum()), -7, 2)
    doubt = 2.6 * np.log(formants) + 0.7 * np.log(0.2 + swing) - 0.33 * rumble - 0.3
    return 13 * np.clip(doubt, 0, 1) * min((12 - age) / 7, 1)


def literal_classic(power):
    """The SPP tracker, with the changes that docs/methods.md lists."""
    x, mean_presence, result = 10**1.5, 0.5, []
    run, lowest = np.zeros(16), np.zeros(16)
    for age, periodogram in enumerate(power, 1):
        if age <= 5:
            mean = power[:age].mean(axis=0)
            psd = mean.copy()
            for k in range(4, 112):  # up to 3.5 kHz
                psd[k] = min(mean[k], (1 + 3 / age) * mean[k - 3 : k + 4].min())
            psd = psd if psd[6:112].sum() <= 0.16 * mean[6:112].sum() else mean
        else:
            p = 1 / (1 + (1 + x) * np.exp(-periodogram / psd * x / (1 + x)))
            mean_presence = 0.9 * mean_presence + 0.1 * p
            p = np.where(mean_presence > 0.99, np.minimum(p, 0.99), p)
            psd = psd + max(1 - 0.915, 6 / (6 + age)) * (1 - p) * (periodogram - psd)
        for span in range(16):
            bins = slice(1 + 16 * span, 17 + 16 * span)
            heard, expected = periodogram[bins].sum(), psd[bins].sum()
            factor = min(min(1.5 + 0.03 * age, 10) * np.mean(periodogram[bins] / psd[bins]), 1)
            lowest[span] = min(heard, lowest[span]) if run[span] else heard
            run[span] = run[span] + 1 if heard > 2 * expected else 0
            if run[span] * 0.016 > 1.75:
                factor, run[span] = 1.8 * lowest[span] / expected, 0
            psd[bins] *= factor
        doubt_db = literal_doubt_db(power[:age]) if age < 12 else 0
        result.append(psd * 10 ** ((1.7 - doubt_db) / 10))
    return np.array(result)


def test_the_tracker_of_classic_equals_its_equations():
    time = np.arange(3000) / 16000
    vowel = sum(np.sin(2 * np.pi * 250 * n * time + n) for n in range(1, 15))
    # It starts on a vowel; then the noise rises, and falls.
    audio = np.r_[vowel, np.zeros(93000)] + white(6) * np.repeat([1, 8, 8, 8, 0.5, 0.5], 16000)
    seen = unhiss.analyze(audio, 16000, preset="classic")
    ratio = seen.noise_psd / literal_classic(seen.power.astype(float))
    assert np.mean(np.abs(ratio - 1) < 0.01) > 0.999


def test_so_does_its_doubt_of_the_start():
    audio, depths = noisy_speech(), []
    for start in range(0, 80000, 2000):
        seen = unhiss.analyze(audio[start : start + 4000], 16000, preset="classic")
        power = seen.power.astype(float)
        np.testing.assert_allclose(seen.noise_psd, literal_classic(power), rtol=0.01)
        depths.append(literal_doubt_db(power[:4]))
    assert {0, 13} < set(depths)


def test_spp_settles_as_far_under_white_noise_as_the_docs_say():
    psd = noise.track(power_of(white(20, level=1)), 16000)
    assert 10 * np.log10(psd[200:-2, 2:-2].mean()) == pytest.approx(-1.1, abs=0.05)


@pytest.mark.parametrize("method", ["ms", "ms-mmse"])
def test_minimum_statistics_has_no_bias_on_white_noise(method):
    psd = noise.track(power_of(white(20, level=1)), 16000, method)
    assert psd[200:, 2:-2].mean() == pytest.approx(1, abs=0.06)


# "ms-mse" is left out: it can deadlock, which is why the other two replace it.
@pytest.mark.parametrize("method", ["spp", "ms", "ms-mmse"])
def test_a_step_in_the_noise_is_followed(method):
    psd = noise.track(power_of(np.r_[white(3, level=1), white(3, level=4, seed=1)]), 16000, method)
    assert 8 < np.median(psd[187 + 130]) < 24


def test_the_estimate_holds_through_digital_silence():
    psd = noise.track(power_of(np.r_[white(1), np.zeros(16000)]), 16000)
    np.testing.assert_array_equal(psd[-1], psd[70])


def test_control_functions():
    assert control([1, np.e, 1 / np.e], "ms-mmse") == pytest.approx([1, 1 / 3, 1 / 3])
    assert control([0, 1, 3], "ms-mse") == pytest.approx([0.5, 1, 0.2])
    assert control([0, 1, 9], "ms") == pytest.approx([0.48, 0.96, 0.3])


@pytest.mark.parametrize("power", [np.ones((9, 100)), np.ones(257), np.ones((9, 257), complex)])
def test_other_arrays_are_refused(power):
    with pytest.raises(InputError, match="power must"):
        noise.track(power, 16000)
