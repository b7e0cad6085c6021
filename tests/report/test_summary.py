import sys

import numpy as np
import pytest

import unhiss
from unhiss.analysis import analyze_blocks
from unhiss.errors import MissingExtraError
from unhiss.pictures import summary as summaries
from unhiss.pictures.panels import decibels, panels, snr_db
from unhiss.pictures.summary import ROWS, Summary
from unhiss.report.excerpts import CLIP_S, MOST_CLIPS, Excerpts

RATE = 16000


def beeps(seconds, channels=()):
    """Noise at -40 dBFS, and a 2 kHz tone at -10 dBFS in the second half of each second."""
    time = np.arange(seconds * RATE) / RATE
    tone = np.sqrt(0.2) * np.sin(2 * np.pi * 2000 * time) * (time % 1 > 0.5)
    return (np.random.default_rng(0).normal(0, 0.01, (*channels, len(time))) + tone).T


def summarise(audio, **options):
    summary = Summary()
    blocks = np.array_split(audio, 7)
    for part in analyze_blocks(blocks, RATE, audio[0].size, noise_psd=1e-4, **options):
        summary.add(part)
    return summary


def test_merged_columns_are_the_means_of_their_frames(monkeypatch):
    audio = beeps(3, (2,))
    full = summarise(audio)
    monkeypatch.setattr(summaries, "COLUMNS", 20)
    merged = summarise(audio)
    for name, root in [("before", 4), ("gain", 1), ("noise level", 1)]:
        frames = full.over_time(name) ** (1 / root)
        expected = [frames[i : i + 16].mean(axis=0) ** root for i in range(0, len(frames), 16)]
        np.testing.assert_allclose(merged.over_time(name), expected, rtol=1e-6)
    assert merged.extent == pytest.approx((-0.008, 12 * 16 * 0.016 - 0.008))


def test_the_pictures_put_a_tone_at_its_time_pitch_and_level():
    summary = summarise(beeps(2), preset="paper", reduction_db=10)
    pictures = {panel.name: panel for panel in panels(summary)}
    assert len({pictures[name].scale for name in ("before", "after", "removed", "noise")}) == 1
    pause, tone, row = 16, 47, int(summary.height(2000) * ROWS)
    values = {name: panel.values for name, panel in pictures.items()}
    assert abs(values["before"][tone].argmax() - row) <= 1
    assert values["after"][tone, row] == pytest.approx(values["before"][tone, row], abs=0.5)
    assert values["removed"][tone, row] < values["before"][tone, row] - 20
    assert np.median(values["gain"][pause]) == pytest.approx(-10, abs=0.5)
    assert values["confidence"][tone, row] > 90
    np.testing.assert_allclose(values["noise"][1:-1], -40, atol=0.01)  # the ends are half empty
    mixture, noise = (summary.over_time(f"{name} level").mean() for name in ("before", "noise"))
    assert decibels(noise) == pytest.approx(-40, abs=2)
    assert snr_db(mixture, noise) == pytest.approx(27, abs=2)


def test_the_tracked_noise_is_not_drawn_above_what_there_was():
    audio = np.random.default_rng(0).normal(0, 0.001, 2 * RATE)
    audio[RATE : RATE + 4000] *= 300
    summary = Summary()
    summary.add(unhiss.analyze(audio, RATE))
    noise, before = (summary.over_time(name).mean(axis=1) for name in ("noise", "before"))
    assert decibels(noise / before)[2:-2].max() < 6
    assert decibels(summary.spectrum("noise") / summary.spectrum("before")).mean() < 3


@pytest.mark.parametrize("seconds", [1, 61, 90, 91, 125, 4000])
def test_excerpts_are_few_hold_the_best_and_come_from_where_they_say(seconds):
    rate, hop = 200, 4
    excerpts, ramp = Excerpts(rate), np.arange(seconds * rate, dtype=np.float32)[:, None]
    peaks = {"first": 0.37 * seconds, "second": 0.999 * seconds}
    for frames in np.array_split(ramp.reshape(-1, hop), 13):
        excerpts.add("before", frames.reshape(-1, 1))
        times = frames[:, 0] / rate
        excerpts.score({name: np.abs(times - at) < 0.02 for name, at in peaks.items()}, hop)
    excerpts.finish()
    audio, at = excerpts.audio("before")[:, 0], 0
    assert min(seconds, (MOST_CLIPS - 1) * CLIP_S) <= len(audio) / rate <= MOST_CLIPS * CLIP_S
    for start, length in excerpts.spans:
        assert audio[at + 50] == start * rate + 50
        at += round(length * rate)
    assert at == len(audio)
    assert np.diff([start for start, _ in excerpts.spans], prepend=0).max() <= max(
        0.3 * seconds, 90
    )
    for name, second in peaks.items():
        assert excerpts.best[name].start == second // CLIP_S * CLIP_S
        assert any(start <= second < start + length for start, length in excerpts.spans)


@pytest.mark.parametrize("audio", [beeps(1), beeps(1, (2,)), np.zeros(1)])
def test_an_analysis_plots_itself(audio):
    pytest.importorskip("matplotlib")
    figure = unhiss.analyze(audio, RATE).plot()
    axes = {a.get_title("left"): a for a in figure.axes}
    assert {"Gain", "Confidence", "Estimated SNR"} < set(axes)
    scales = {axes[name].images[0].get_clim() for name in ("Before", "After", "Tracked noise")}
    assert len(scales) == 1
    assert axes["Before"].get_xlim() == (0, len(audio) / RATE)
    if audio.ndim == 2:
        assert figure._repr_png_().startswith(b"\x89PNG")


def test_plotting_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(MissingExtraError, match=r"\[plot\]"):
        unhiss.analyze(beeps(1), RATE).plot()
