"""Draw the README's picture: the built-in sample before and after the default preset.

    python tools/make_picture.py

It needs the `plot` extra.
"""

from __future__ import annotations

import io
from pathlib import Path

from PIL import Image

import unhiss
from unhiss.files import read_audio
from unhiss.pictures.figure import draw_panels, new_figure
from unhiss.pictures.panels import panels
from unhiss.pictures.summary import Summary
from unhiss.sample import SAMPLE

TARGET = Path(__file__).parents[1] / "docs/before-after.png"


def main() -> None:
    audio, rate = read_audio(SAMPLE)
    summary = Summary()
    summary.add(unhiss.analyze(audio, rate))
    figure = new_figure(10, 2.7)
    sides = list(figure.subplots(1, 2, sharey=True))
    draw_panels(figure, sides, panels(summary)[:2], summary)
    for axes in sides:
        axes.set(xlim=(0, len(audio) / rate), xlabel="Seconds")
        axes.label_outer()
    full = io.BytesIO()
    figure.savefig(full, format="png", dpi=140)
    small = Image.open(full).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    small.save(TARGET, optimize=True)
    print(f"{TARGET}: {TARGET.stat().st_size} bytes")


if __name__ == "__main__":
    main()
