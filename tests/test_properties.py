"""What holds for any mix of options, and any split into blocks."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import unhiss
from tests.signals import level_db, noisy_speech
from unhiss.settings import CHOICES, PRESETS, PRIORS

SPEECH = noisy_speech()[10000:]
seeded = settings(max_examples=25, derandomize=True, database=None, deadline=None)


def either(values):
    return st.none() | st.sampled_from(list(values))


def looks_ahead(chosen):
    return (chosen["prior"] or chosen["preset"]) == "studio"


options = st.fixed_dictionaries(
    {
        "preset": either(PRESETS),
        "prior": either(PRIORS),
        **{name: either(choices) for name, choices in CHOICES.items()},
        "reduction_db": st.none() | st.floats(0, 100),
        "delay_ms": st.none() | st.floats(4, 32),
        "link_channels": st.booleans(),
    }
).filter(
    lambda chosen: (
        chosen["speech_psd"] != "decision-directed"
        or chosen["uncertainty"] in ("none", "laplace", "nig")
    )
)
live_options = options.map(
    lambda chosen: chosen | {"preset": chosen["preset"] or "learned"}
).filter(lambda chosen: not looks_ahead(chosen))
# `studio` takes no delay.
options = options.map(lambda chosen: chosen | ({"delay_ms": None} if looks_ahead(chosen) else {}))
rates = st.sampled_from([8000, 11025, 16000, 44100, 48000]) | st.integers(8000, 192000)


@st.composite
def recordings(draw):
    frames, channels = draw(st.integers(0, 9000)), draw(st.integers(1, 3))
    audio = SPEECH[: frames * channels].reshape(channels, frames).T.copy()
    audio[draw(st.slices(max(frames, 1)))] = 0
    return audio


@seeded
@given(live_options, rates, recordings(), st.lists(st.integers(0, 9000), max_size=12))
def test_any_split_gives_the_samples_of_enhance(options, rate, audio, cuts):
    stream = unhiss.Stream(rate, audio.shape[1], **options)
    blocks = [*map(stream.process, np.split(audio, sorted(cuts))), stream.flush()]
    expected = unhiss.enhance(audio, rate, **options)
    assert np.isfinite(expected).all()
    np.testing.assert_array_equal(np.concatenate(blocks)[stream.delay :], expected)


@seeded
@given(options, rates, recordings())
def test_no_reduction_returns_the_input(options, rate, audio):
    output = unhiss.enhance(audio, rate, **options | {"reduction_db": 0})
    np.testing.assert_array_equal(output, audio)


@seeded
@given(options, rates, st.integers(-12, 12))
def test_a_louder_copy_gives_a_louder_copy(options, rate, octaves):
    pair = np.c_[SPEECH[:6000], SPEECH[:6000] * 2.0**octaves]
    first, second = unhiss.enhance(pair, rate, **options).T
    assert level_db(second / 2.0**octaves - first + 1e-12) < level_db(first) - 50
