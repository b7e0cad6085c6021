"""The training corpus: `python -m training.corpus` builds it, and `Corpus` reads it."""

from training.corpus.clips import pack
from training.corpus.packs import FULL_RATE, RATE, Corpus

__all__ = ["FULL_RATE", "RATE", "Corpus", "pack"]
