"""A panned voice keeps its place, and separate microphones stay independent."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from benchmarks.cases.bench import Bench, Verdict, spoken, under, with_pauses
from benchmarks.measuring import level_db
from training.corpus import RATE
from unhiss.framing import stft

_MOST_MOVED, _LEAST_FALL_DB = 0.05, 15


def cases(bench: Bench) -> Iterator[Verdict]:
    rng = np.random.default_rng(0)
    talk = [spoken(x, RATE, 4) for x in bench.sentences[::5]]
    babblers = [clip / clip.std() for _, clip in bench.pack("speech")]

    def babble(size: int) -> Any:
        chosen = rng.choice(len(babblers), (2, 8))
        sums = np.array([sum(np.resize(babblers[n], size) for n in row) for row in chosen]).T
        return sums / sums.std(axis=0)

    scenes = list(product((0, 6, 12), (0, 5, 15)))
    for name, options in (("", {}), (", with link_channels=False", {"link_channels": False})):
        shares = []
        for voice, (pan_db, snr_db) in zip(talk, scenes, strict=False):
            clean = np.pad(voice, RATE // 2)[:, None] * [1, 10 ** (-pan_db / 20)]
            noisy = clean + under(snr_db) * babble(len(clean))
            shares.append(_moved(clean, noisy, bench.enhance(noisy, **options)))
        result = f"moves over 3 dB in {np.mean(shares):.1%} of frames, at worst {max(shares):.1%}"
        case, passed = "A voice panned by 0 to 12 dB, in babble at 0 to 15 dB", np.mean(shares)
        bar = ("", None) if options else (f"{_MOST_MOVED:.0%}", passed <= _MOST_MOVED)
        yield Verdict(case + name, result, *bar)

    falls = []
    for voice, snr_db in zip(talk, (10, 20, 30) * 3, strict=False):
        clean = np.pad(voice, RATE // 2)[:, None] * [1, 0]
        noise = np.transpose([bench.noise(rng, len(clean)) for _ in range(2)])
        noisy = clean + under(snr_db) * noise
        falls.append(level_db(noisy[:, 1]) - level_db(bench.enhance(noisy)[:, 1]))
    result = f"falls by {min(falls):.0f} dB or more, median {np.median(falls):.0f}"
    yield Verdict("A channel with no talker", result, "15 dB", min(falls) >= _LEAST_FALL_DB)

    apart = 0
    for first, second, bleed_db in zip(talk[:6], talk[-6:], (12, 18, 30) * 2, strict=True):
        turns, _ = with_pauses([first, second], RATE // 2, RATE // 2)
        is_first, bleed = np.arange(len(turns)) < RATE + len(first), 10 ** (-bleed_db / 20)
        clean = turns[:, None] * np.where(is_first[:, None], [1, bleed], [bleed, 1])
        noisy = clean + under(25) * rng.standard_normal(clean.shape)
        apart += np.array_equal(bench.enhance(noisy), bench.enhance(noisy, link_channels=False))
    case = "Two microphones, each with the other's talker 12 to 30 dB down"
    yield Verdict(case, f"{apart} of 6 stay independent", "all", apart == 6)


def _moved(clean: Any, noisy: Any, cleaned: Any) -> float:
    """The share of the voice's frames in which its gain differs by 3 dB between the channels.

    The gain is that of each bin, applied to the voice alone, so that the noise left does not count.
    """
    voice, before, after = (
        np.abs([stft(channel, RATE) for channel in audio.T]) ** 2
        for audio in (clean, noisy, cleaned)
    )
    power = voice.sum(axis=2)
    kept = (voice * np.minimum(after / (before + 1e-20), 1)).sum(axis=2) / (power + 1e-20)
    is_active = power[0] > 0.03 * power[0].mean()
    return float(np.mean(np.abs(np.log10(kept[0, is_active] / kept[1, is_active])) > 0.3))
