import pytest

import unhiss
from tests.signals import level_db, white
from unhiss.integrations._filter import RECOGNITION_DB, PcmFilter


@pytest.mark.parametrize(
    ("options", "expected_db"),
    [({}, RECOGNITION_DB), ({"preset": "classic"}, RECOGNITION_DB), ({"reduction_db": 20}, 20)],
)
def test_a_filter_is_as_strong_as_suits_recognition_unless_told(options, expected_db):
    noise = (white(3) * 32768).astype("i2")
    cleaned = memoryview(PcmFilter(**options)._clean(noise.tobytes(), 16000, 1)).cast("h")
    assert level_db(noise) - level_db(cleaned[16000:]) == pytest.approx(expected_db, abs=0.5)


def test_a_bad_strength_is_refused_at_once():
    with pytest.raises(unhiss.InputError, match="reduction_db"):
        PcmFilter(reduction_db=-1)
