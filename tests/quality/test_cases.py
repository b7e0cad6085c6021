"""Those of `benchmarks.cases` that need no training corpus."""

from itertools import islice
from pathlib import Path

import pytest

pytest.importorskip("soxr")

from benchmarks.cases import floors, voices
from benchmarks.cases.bench import Bench

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="needs the evaluation recordings")


@pytest.mark.parametrize(("part", "count"), [(floors, 9), (voices, 4)], ids=["floors", "raised"])
@pytest.mark.parametrize("preset", ["studio", "learned"])
def test_faint_floors_go_and_raised_voices_stay(part, count, preset):
    verdicts = list(islice(part.cases(Bench(DATA, Path(), {"preset": preset})), count))
    assert [verdict.passed for verdict in verdicts] == [True] * count, verdicts
