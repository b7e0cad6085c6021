"""The project's quality bars, on the VoiceBank-DEMAND test set."""

from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest

from benchmarks.judges import VOICEBANK_EVERY, read_pairs, score
from benchmarks.tools import own
from tests.gain.test_lookup import table_errors_db

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "voicebank"
pytest.importorskip("pesq")
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="needs the VoiceBank-DEMAND test set")
short = pytest.mark.xfail(reason="the shipped weights fall short; see docs/benchmarks.md")


@cache
def scores(every, **options):
    each = score(read_pairs(FOLDER, every), partial(own, **options), stoi=True)
    return {judge: values.mean() for judge, values in each.items()}


@pytest.mark.parametrize(
    ("preset", "bars"), [("paper", (2.25, 0.905, 14.5)), ("classic", (2.45, 0.909, 15))]
)
def test_pesq_stoi_and_si_sdr(preset, bars):
    means = [scores(4, preset=preset)[judge] for judge in ("PESQ", "STOI", "SI-SDR")]
    assert np.all(np.array(means) >= bars), means


@pytest.mark.parametrize(
    ("preset", "judge", "bar"),
    [
        pytest.param("studio", "PESQ", 2.85, marks=short),
        pytest.param("studio", "ESTOI", 0.85, marks=short),
        pytest.param("studio", "SI-SDR", 19.7, marks=short),
        pytest.param("learned", "PESQ", 2.60, marks=short),
        pytest.param("learned", "ESTOI", 0.825, marks=short),
        ("learned", "SI-SDR", 19.0),
    ],
)
def test_a_network_meets_its_bars(preset, judge, bar):
    assert scores(VOICEBANK_EVERY, preset=preset)[judge] >= bar


@pytest.mark.parametrize(
    ("preset", "published"),
    [("studio", (2.803, 0.8456, 19.47)), ("learned", (2.597, 0.8187, 19.1))],
)
def test_where_it_does_not_it_keeps_its_published_scores(preset, published):
    means = [scores(VOICEBANK_EVERY, preset=preset)[j] for j in ("PESQ", "ESTOI", "SI-SDR")]
    assert np.all(means >= 0.998 * np.array(published)), means


def test_a_delay_of_8_ms_costs_little():
    quick, plain = scores(VOICEBANK_EVERY, delay_ms=8), scores(VOICEBANK_EVERY, preset="learned")
    assert quick["PESQ"] >= plain["PESQ"] - 0.15


def test_the_table_equals_the_integral_on_real_audio():
    errors = [
        table_errors_db(noisy, rate, {"preset": "paper"}, 2000)
        for _, noisy, rate, *_ in read_pairs(FOLDER, 64)
    ]
    assert np.percentile(np.concatenate(errors), 99.9) < 0.2
