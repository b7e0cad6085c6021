"""Whisper's word error rate before and after unhiss. It needs torch, transformers and jiwer.

\b
    python -m benchmarks.recognition SENTENCES NOISES

SENTENCES holds 16 kHz FLAC files and transcripts.tsv. The files take the noises in turn.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import jiwer
import numpy as np
import soundfile
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

import unhiss
from benchmarks.measuring import print_table
from unhiss.evaluation import mean_interval, mix

RATE = 16000


class Recogniser:
    def __init__(self, name: str) -> None:
        self._processor = WhisperProcessor.from_pretrained(name)
        self._model = WhisperForConditionalGeneration.from_pretrained(name).eval()
        if torch.cpu._is_avx512_bf16_supported():  # several times as fast
            self._model = self._model.to(torch.bfloat16)

    @torch.inference_mode()
    def errors(self, recordings: list[Any], transcripts: list[str]) -> Any:
        """Rows of word errors and words, for each recording."""
        texts = []
        for start in range(0, len(recordings), 16):
            inputs = self._processor(
                recordings[start : start + 16], sampling_rate=RATE, return_tensors="pt"
            )
            features = inputs.input_features.to(self._model.dtype)
            tokens = self._model.generate(features, language="en", max_new_tokens=48)
            texts += self._processor.batch_decode(tokens, skip_special_tokens=True)
        normalise = self._processor.tokenizer.normalize
        results = [
            jiwer.process_words(*map(normalise, pair))
            for pair in zip(transcripts, texts, strict=True)
        ]
        return np.array(
            [(r.substitutions + r.deletions + r.insertions, len(r.references[0])) for r in results]
        ).T


@click.command(help=__doc__)
@click.argument("sentences", type=click.Path(exists=True, path_type=Path))
@click.argument("noises", type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="openai/whisper-base", show_default=True)
@click.option(
    "--snr-db", "snrs", multiple=True, default=(0, 5, 15, np.inf), type=float, help="inf is clean."
)
@click.option("--every", default=1, help="Take every Nth sentence.")
@click.option("--preset", help="Another preset than the default.")
@click.option("--prior", type=click.Path(exists=True), help="Candidate weights.")
@click.option("--reduction-db", "strengths", multiple=True, type=float, help="Beside the default.")
def main(
    sentences: Path,
    noises: Path,
    model: str,
    snrs: tuple[float],
    every: int,
    preset: str | None,
    prior: str | None,
    strengths: tuple[float],
) -> None:
    lines = (sentences / "transcripts.tsv").read_text().splitlines()[::every]
    names, transcripts = map(list, zip(*(line.split("\t") for line in lines), strict=True))
    clean = [soundfile.read(sentences / f"{name}.flac")[0] for name in names]
    sounds = [soundfile.read(path)[0] for path in sorted(noises.iterdir())]
    recogniser = Recogniser(model)

    def mixed(snr_db: float) -> Iterator[Any]:
        rng = np.random.default_rng(0)
        for n, speech in enumerate(clean):
            sound = sounds[n % len(sounds)]
            yield mix(speech, sound[rng.integers(len(sound) - len(speech)) :], snr_db)[0]

    def row(snr_db: float) -> Iterator[str]:
        recordings = clean if np.isinf(snr_db) else list(mixed(snr_db))
        before, words = recogniser.errors(recordings, transcripts)
        yield "Clean" if np.isinf(snr_db) else f"{snr_db:g} dB SNR"
        yield f"{before.sum() / words.sum():.1%}"
        for strength in (None, *strengths):
            enhanced = [
                unhiss.enhance(x, RATE, preset=preset, prior=prior, reduction_db=strength)
                for x in recordings
            ]
            after, _ = recogniser.errors(enhanced, transcripts)
            change, margin = mean_interval(100 * (after - before) / words.mean())
            yield f"{after.sum() / words.sum():.1%} ({change:+.1f} ± {margin:.1f})"

    header = ["Input", "Unprocessed", "Default", *(f"reduction_db={s:g}" for s in strengths)]
    print_table(f"{model}, {len(clean)} sentences", header, map(row, snrs))


if __name__ == "__main__":
    main()
