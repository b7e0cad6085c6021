"""Score the noisy input, unhiss and DeepFilterNet 3 on each FOLDER's clean/ and noisy/.

\b
    python -m benchmarks.judges --voicebank VOICEBANK SET...
    python -m benchmarks.judges SET --prior run/prior.npz --no-peers --no-dnsmos
    python -m benchmarks.judges SET --also RNNoise --also preset=classic,uncertainty=none

Files named as `training.validation` names them are also scored by SNR. Those in a room are
scored apart: their clean file keeps the room, which counts against a tool that removes it.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import pystoi
import soundfile

from benchmarks import models
from benchmarks.measuring import band, cpu_seconds, print_table
from benchmarks.tools import PEERS, PRESETS, Job, own
from unhiss import evaluation

Tool = Callable[[Any, int], Job]
Scores = dict[str, Any]  # by judge, a value for each pair

VOICEBANK_EVERY = 16
_HIGH_HZ = 8000
_HIGH = "SI-SDR above 8 kHz"
_DECIMALS = {"PESQ": 3, "ESTOI": 4, "STOI": 4, "SI-SDR": 2, _HIGH: 2, "SIG": 3, "OVRL": 3}


class Pair(NamedTuple):
    clean: Any
    noisy: Any
    rate: int
    snr_db: int | None = None
    in_room: bool = False


def read_pairs(folder: Path, every: int = 1) -> list[Pair]:
    """Every so many files, in sorted order."""
    pairs = []
    for path in sorted((folder / "noisy").glob("*"))[::every]:
        clean, _ = soundfile.read(folder / "clean" / path.name)
        noisy, rate = soundfile.read(path, dtype="float32")
        named = re.search(r"_(-?\d+)dB$", path.stem)
        snr_db = int(named[1]) if named else None
        pairs.append(Pair(clean, noisy, rate, snr_db, "-room_" in path.stem))
    if not pairs:
        raise click.UsageError(f"{folder / 'noisy'} holds no files")
    return pairs


def judge(clean: Any, test: Any, rate: int, dnsmos: bool) -> dict[str, float]:
    scores = {
        "PESQ": evaluation.pesq(clean, test, rate),
        "ESTOI": pystoi.stoi(clean, test, rate, extended=True),
        "SI-SDR": evaluation.si_sdr(clean, test),
    }
    if rate > 2 * _HIGH_HZ:
        scores[_HIGH] = evaluation.si_sdr(*(band(x, rate, _HIGH_HZ) for x in (clean, test)))
    if dnsmos:
        scores["SIG"], scores["OVRL"] = models.dnsmos(test, rate)
    return scores


def score(pairs: list[Pair], tool: Tool, *, dnsmos: bool = False, stoi: bool = False) -> Scores:
    """Each judge's scores, and the tool's CPU time as `seconds`."""
    scores = defaultdict(list)
    for clean, noisy, rate, *_ in pairs:
        job, outputs = tool(noisy, rate), list[Any]()
        scores["seconds"].append(cpu_seconds(lambda: outputs.append(job.run())))  # noqa: B023
        test = job.finish(outputs[0])
        for name, value in judge(clean, test, rate, dnsmos).items():
            scores[name].append(value)
        if stoi:
            scores["STOI"].append(evaluation.stoi(clean, test, rate))
    return {name: np.array(values) for name, values in scores.items()}


def report(title: str, pairs: list[Pair], results: dict[str, Scores]) -> None:
    judges = [name for name in _DECIMALS if name in results["unhiss"]]

    def means(scores: Scores, chosen: Any) -> list[str]:
        return [f"{scores[j][chosen].mean():.{_DECIMALS[j]}f}" for j in judges]

    def leads(scores: Scores) -> Iterator[str]:
        for j in judges:
            lead, margin = evaluation.mean_interval(results["unhiss"][j] - scores[j])
            yield f"{lead:+.{_DECIMALS[j]}f} ± {margin:.{_DECIMALS[j]}f}"

    rows = [[name, *means(scores, ...)] for name, scores in results.items()]
    others = [name for name in results if name not in ("noisy", "unhiss")]
    rows += [[f"unhiss less {name}", *leads(results[name])] for name in others]
    print_table(f"{title}: {len(pairs)} files", ["Tool", *judges], rows)
    if snrs := sorted(
        {pair.snr_db for pair in pairs if pair.snr_db is not None and not pair.in_room}
    ):
        rows = [
            [str(snr), name, *means(scores, [pair.snr_db == snr for pair in pairs])]
            for snr in snrs
            for name, scores in results.items()
        ]
        print_table(f"{title}, by SNR", ["SNR, dB", "Tool", *judges], rows)


def plot(pairs: list[Pair], results: dict[str, Scores], path: Path) -> None:
    from matplotlib.figure import Figure

    duration = sum(len(pair.noisy) / pair.rate for pair in pairs)
    figure = Figure(figsize=(7.5, 4.5), layout="constrained")
    axes = figure.add_subplot(
        xscale="log", xlabel="CPU milliseconds per second of audio", ylabel="WB-PESQ"
    )
    for name, scores in results.items():
        point = 1000 * scores["seconds"].sum() / duration, scores["PESQ"].mean()
        if name == "noisy":
            axes.axhline(point[1], color="grey", linestyle=":", label="unprocessed")
            continue
        axes.plot(*point, "o", color="grey" if name in PEERS else "tab:blue")
        label = f"unhiss {name}" if name in PRESETS else name
        rise = -14 if name in ("WebRTC", "RNNoise", "paper") else 6  # these have close neighbours
        axes.annotate(label, point, xytext=(0, rise), textcoords="offset points", ha="center")
    axes.margins(0.2, 0.08)
    axes.legend(loc="lower left")
    figure.savefig(path, dpi=110)


def _tool(name: str) -> Tool:
    named: dict[str, Tool] = {**PRESETS, **PEERS}
    if name in named:
        return named[name]
    if not re.fullmatch(r"\w+=[^=,]+(,\w+=[^=,]+)*", name):
        raise click.UsageError(f"--also takes option=value pairs or one of: {', '.join(named)}")
    given = (item.split("=") for item in name.split(","))
    options: dict[str, Any] = {k: float(v) if v[0].isdigit() else v for k, v in given}
    return partial(own, **options)


_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=_FOLDER)
@click.option("--voicebank", type=_FOLDER, help=f"Score every {VOICEBANK_EVERY}th file of this.")
@click.option("--every", default=1, help="Take every Nth file of each FOLDER.")
@click.option("--prior", type=click.Path(exists=True), help="Candidate weights for unhiss.")
@click.option("--delay-ms", type=float, help="The delay that unhiss may take.")
@click.option("--no-peers", is_flag=True, help="Score unhiss alone, without the input too.")
@click.option("--all-peers", is_flag=True, help="Score every preset and every peer.")
@click.option("--also", multiple=True, help="A tool's name, or options for unhiss. Repeatable.")
@click.option("--no-dnsmos", is_flag=True, help="Leave out SIG and OVRL, the slowest judges.")
@click.option("--stoi", is_flag=True, help="Add plain STOI, which papers report.")
@click.option("--plot", "picture", type=click.Path(path_type=Path), help="PESQ against cost.")
def main(
    folders: tuple[Path, ...],
    voicebank: Path | None,
    every: int,
    prior: str | None,
    delay_ms: float | None,
    no_peers: bool,
    all_peers: bool,
    also: tuple[str, ...],
    no_dnsmos: bool,
    stoi: bool,
    picture: Path | None,
) -> None:
    sets = [(voicebank, VOICEBANK_EVERY)] if voicebank else []
    sets += [(folder, every) for folder in folders]
    if not sets or (picture and len(sets) > 1):
        raise click.UsageError("give a FOLDER or --voicebank, and only one with --plot")
    tools: dict[str, Tool] = {} if no_peers else {"noisy": lambda audio, rate: Job(lambda: audio)}
    tools["unhiss"] = partial(own, prior=prior, delay_ms=delay_ms)
    peers = (
        ["learned", "classic", "paper", *PEERS]
        if all_peers
        else []
        if no_peers
        else ["DeepFilterNet 3"]
    )
    tools |= {name: _tool(name) for name in (*peers, *also)}
    for folder, step in sets:
        pairs, results = read_pairs(folder, step), {}
        for name, tool in tools.items():
            tool(pairs[0].noisy, pairs[0].rate).run()  # warm up
            results[name] = score(pairs, tool, dnsmos=not no_dnsmos, stoi=stoi)
        for in_room in sorted({pair.in_room for pair in pairs}):
            chosen = [n for n, pair in enumerate(pairs) if pair.in_room == in_room]
            part = {name: {j: x[chosen] for j, x in s.items()} for name, s in results.items()}
            report(folder.name + ", in rooms" * in_room, [pairs[n] for n in chosen], part)
        if picture:
            plot(pairs, results, picture)


if __name__ == "__main__":
    main()
