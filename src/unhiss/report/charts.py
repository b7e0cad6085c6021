"""Pictures as HTML. Labels are text placed by percent, so that they stay legible at any width."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from unhiss.pictures.panels import (
    SNR_RANGE_DB,
    Panel,
    Scale,
    decibels,
    frequency_ticks,
    snr_curve,
)
from unhiss.pictures.summary import ROWS, Summary
from unhiss.report.excerpts import Span

Ticks = Mapping[float, str]  # labels by their place, from 0 to 1
_STEPS_S = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800)
_MOST_TICKS = 6
_SHADES = 64  # about 1 dB each; more would only make the page larger


def data_url(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def picture(panel: Panel, summary: Summary, shown: Span) -> str:
    source = data_url("image/png", _png(panel))
    image = f'<img alt="{panel.title}, by time and frequency" src="{source}">'
    plot = _timeline(image, summary, shown, frequency_ticks(summary))
    return _figure(panel.name, panel.title, _legend(panel.scale), "kHz", plot)


def snr_chart(summary: Summary, shown: Span) -> str:
    low, high = SNR_RANGE_DB
    ticks = {(level - low) / (high - low): f"{level}" for level in range(0, high + 1, 10)}
    curve = _lines({"after": (snr_curve(summary) - low) / (high - low)}, ticks)
    return _figure("snr", "Estimated SNR", "", "dB", _timeline(curve, summary, shown, ticks))


def spectrum_chart(summary: Summary) -> str:
    names = {"before": "Before", "after": "After", "noise": "Tracked noise"}
    levels = {name: decibels(summary.rows(summary.spectrum(name))) for name in names}
    top = 10 * int(np.ceil(max(levels["before"].max(), -200) / 10))
    depth = 20 * int(np.clip(np.ceil((top - levels["after"][: ROWS - 4].min()) / 20), 2, 5))
    ticks = {1 - down / depth: f"{top - down}" for down in range(0, depth + 1, 20)}
    lines = _lines({name: 1 + (level - top) / depth for name, level in levels.items()}, ticks)
    key = "".join(f'<span class="key {name}">{title}</span>' for name, title in names.items())
    plot = _axes(f'<div class="plot">{lines}</div>', frequency_ticks(summary), ticks)
    return _figure("spectrum", "Mean spectrum", key, "dB by kHz", plot)


def _figure(name: str, title: str, legend: str, unit: str, plot: str) -> str:
    heading = f'<h2>{title} <small>{unit}</small></h2><span class="legend">{legend}</span>'
    return f'<figure id="{name}"><figcaption>{heading}</figcaption>{plot}</figure>'


def _legend(scale: Scale) -> str:
    bar = f'<i style="background:linear-gradient(to right,{",".join(scale.colours)})"></i>'
    return f"{scale.low:.0f}{bar}{scale.high:.0f} {scale.unit}"


def _timeline(content: str, summary: Summary, shown: Span, up: Ticks) -> str:
    offset, duration = shown
    start, end = (seconds / duration for seconds in summary.extent)
    placed = f'<div style="left:{start:.3%};width:{end - start:.3%}">{content}</div>'
    hours = 3600 * np.ceil(duration / _MOST_TICKS / 3600)
    step = next((step for step in _STEPS_S if duration / step <= _MOST_TICKS), hours)
    is_clock = offset + duration >= 60
    step = max(step, 1) if is_clock else step
    times = np.arange(np.ceil(offset / step) * step, offset + duration * 0.97, step)
    across = {(t - offset) / duration: clock(t) if is_clock else f"{t:.4g} s" for t in times}
    return _axes(f'<div class="plot timeline">{placed}</div>', across, up)


def _axes(plot: str, across: Ticks, up: Ticks) -> str:
    labels = [f'<span class="x" style="left:{at:.2%}">{text}</span>' for at, text in across.items()]
    labels += [f'<span class="y" style="bottom:{at:.2%}">{text}</span>' for at, text in up.items()]
    return f'<div class="axes">{plot}{"".join(labels)}</div>'


def _lines(curves: Mapping[str, Any], grid: Iterable[float]) -> str:
    """Curves of evenly spaced heights from 0 to 1, over horizontal lines."""
    shapes = [f'<path class="grid" d="M0 {1000 * (1 - height):.0f}H1000"/>' for height in grid]
    for name, heights in curves.items():
        xs = (np.arange(len(heights)) + 0.5) * 1000 / len(heights)
        ys = 1000 * (1 - np.clip(heights, 0, 1))
        points = " ".join(f"{x:.1f},{y:.0f}" for x, y in zip(xs, ys, strict=True))
        shapes.append(f'<polyline class="{name}" points="{points}"/>')
    return f'<svg viewBox="0 0 1000 1000" preserveAspectRatio="none">{"".join(shapes)}</svg>'


def _png(panel: Panel) -> bytes:
    import av

    scale = panel.scale
    anchors = np.array([list(bytes.fromhex("ff" + colour[1:])) for colour in scale.colours])
    places = np.arange(256) * (len(anchors) - 1) / (_SHADES - 1)
    palette = np.stack([np.interp(places, range(len(anchors)), part) for part in anchors.T], 1)
    shares = np.clip((panel.values.T[::-1] - scale.low) / (scale.high - scale.low), 0, 1)
    shades = np.rint(shares * (_SHADES - 1)).astype(np.uint8, order="C")
    frame = av.VideoFrame.from_ndarray((shades, palette.astype(np.uint8)), "pal8")  # type: ignore
    encoder = av.CodecContext.create("png", "w")
    encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "pal8"
    return b"".join(map(bytes, [*encoder.encode(frame), *encoder.encode(None)]))
