"""The project's quality bars, on every 4th file of the VoiceBank-DEMAND test set."""

from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
import soundfile
from benchmarks.quality import read_pairs, score

from benchmarks import harm
from benchmarks.tools import own
from tests.gain.test_lookup import table_errors_db

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "voicebank"
pytest.importorskip("pesq")
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="needs the VoiceBank-DEMAND test set")


@cache
def scores(**options):
    return score(read_pairs(FOLDER, 4), partial(own, **options)).mean(axis=0)[:3]


@pytest.mark.parametrize(
    ("preset", "bars"),
    [
        ("paper", (2.25, 0.905, 14.5)),
        ("classic", (2.45, 0.909, 15)),
        ("learned", (2.70, 0.922, 17.5)),
    ],
)
def test_pesq_stoi_and_si_sdr(preset, bars):
    assert np.all(scores(preset=preset) >= bars), scores(preset=preset)


def test_a_delay_of_8_ms_costs_little():
    assert scores(preset="learned", delay_ms=8)[0] >= scores(preset="learned")[0] - 0.15


@pytest.mark.parametrize("folder", ["sentences", "voicebank/clean"])
def test_clean_speech_is_left_alone(folder):
    paths = sorted((FOLDER.parent / folder).glob("*.flac"))
    pairs = [(soundfile.read(path)[0], None, 16000) for path in paths[::4]]
    pesq, level_change_db = harm.on_clean_speech(pairs, "learned")
    assert abs(level_change_db) <= 0.5
    assert pesq >= 4.4


def test_the_table_equals_the_integral_on_real_audio():
    errors = [
        table_errors_db(noisy, rate, {"preset": "paper"}, 2000)
        for _, noisy, rate in read_pairs(FOLDER, 64)
    ]
    assert np.percentile(np.concatenate(errors), 99.9) < 0.2
