import json
from itertools import count

import numpy as np
import pytest
from click.testing import CliRunner

pytest.importorskip("pesq")
pytest.importorskip("soxr")

from benchmarks.tuning.__main__ import main
from benchmarks.tuning.mixtures import KINDS, Mixtures
from benchmarks.tuning.search import climb
from benchmarks.tuning.sides import RANGES, constants_at
from tests.signals import clean_speech, level_db, white
from training.corpus.packs import Clip, quantised, write_pack


@pytest.fixture
def split(tmp_path):
    speech = np.trim_zeros(quantised(clean_speech()))
    write_pack(tmp_path / "speech-16000", 16000, [Clip(speech, "talker", "a")])
    groups = ("moodist/waterfall", "moodist-places/cafe", "keystrokes/")
    noises = [Clip(quantised(white(5, seed=n)), group, "a") for n, group in enumerate(groups)]
    write_pack(tmp_path / "noise-16000", 16000, noises)
    return tmp_path


def test_the_search_finds_the_peak_under_noisy_examples():
    peak = np.linspace(0.1, 0.9, 17)
    examples = (peak + np.random.default_rng(n).normal(0, 0.1, 17) for n in count())
    found = climb(lambda point, best: -np.sum((point - best) ** 2), examples, 17, 1200, 0)
    assert np.sqrt(np.mean((found - peak) ** 2)) < 0.07  # it starts 0.24 away


def test_both_sides_start_from_the_same_constants():
    fewer, more = (constants_at(side, np.full(len(RANGES[side]), 0.5)) for side in RANGES)
    assert fewer.items() < more.items()


@pytest.mark.parametrize("kind", KINDS)
def test_mixtures_have_their_snr(split, kind):
    clean, noisy, _, snr_db, _ = Mixtures(split).pair(kind, 2, seed=0)
    assert level_db(clean) - level_db(noisy - clean) == pytest.approx(snr_db, abs=0.1)


def test_what_is_found_can_be_compared(split):
    found = str(split / "found.json")
    CliRunner().invoke(main, ["search", str(split), "-o", found, "--steps", "2"])
    assert json.loads((split / "found.json").read_text()).keys() == RANGES.keys()
    result = CliRunner().invoke(main, ["compare", str(split), "--found", found, "--count", "2"])
    assert result.exit_code == 0, result.output
    assert all(result.output.count(f"| {kind} |") == 4 for kind in KINDS)
