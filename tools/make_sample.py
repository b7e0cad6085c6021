"""Make the recording that `unhiss demo` cleans: a synthetic voice in synthetic noise.

    pip install piper-tts huggingface_hub scipy soundfile
    python tools/make_sample.py

The voice is downloaded from huggingface.co. `src/unhiss/sample/CREDITS.md` gives its licence.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import butter, sosfilt

TARGET = Path(__file__).parents[1] / "src/unhiss/sample/noisy.flac"
SENTENCE = "The fan in this room never stops, so please listen closely to the spaces between words."
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SEED = 1
SNR_DB = 10.0
PAUSES_S = (0.7, 0.5)  # before and after the sentence
PEAK = 0.5


def speak() -> tuple[np.ndarray, int]:
    # The tests import this module for its noise, and lack these packages.
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    onnxruntime.set_seed(SEED)
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json"))
    chunks = list(PiperVoice.load(model, config).synthesize(SENTENCE))
    return np.concatenate([chunk.audio_float_array for chunk in chunks]), chunks[0].sample_rate


def room_noise(frames: int, rate: int) -> np.ndarray:
    """Hiss, a fan's rumble and mains hum, at unit power."""
    hiss, air = np.random.default_rng(SEED).standard_normal((2, frames))
    fan = sosfilt(butter(1, (80, 700), "bandpass", fs=rate, output="sos"), air)
    time = np.arange(frames) / rate
    hum = sum(np.sin(2 * np.pi * 50 * k * time + k) / k for k in (2, 3, 4, 6))
    noise = 0.6 * hiss + fan / fan.std() + 0.3 * hum / np.std(hum)
    return np.asarray(noise / noise.std())


def main() -> None:
    speech, rate = speak()
    noise_level = speech.std() * 10 ** (-SNR_DB / 20)
    speech = np.pad(speech, [round(seconds * rate) for seconds in PAUSES_S])
    noisy = speech + noise_level * room_noise(len(speech), rate)
    with soundfile.SoundFile(TARGET, "w", rate, 1, "PCM_16", compression_level=1) as file:
        file.title = "unhiss sample"
        file.comment = "Piper's en_US-ljspeech-medium voice in synthetic noise"
        file.write(noisy * (PEAK / np.abs(noisy).max()))
    print(f"{TARGET}: {len(noisy) / rate:.1f} s, {TARGET.stat().st_size} bytes")


if __name__ == "__main__":
    main()
