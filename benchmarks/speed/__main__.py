"""Times unhiss and its peers in one run, and prints Markdown tables. Linux only.

taskset -c 0 python -m benchmarks.speed                  # everything
taskset -c 0 python -m benchmarks.speed peers blocks     # some tables
python -m benchmarks.speed two-cores                     # this one needs both
"""

from __future__ import annotations

import os
from functools import partial
from itertools import product
from typing import Any

import click

os.environ.setdefault("OMP_NUM_THREADS", "1")  # before numpy loads: every figure is for one core

from benchmarks.speed import arrays, commands, interfaces, live
from benchmarks.speed.material import RATES

TABLES = {
    "peers": arrays.peers,
    "methods": arrays.methods,
    "inputs": arrays.inputs,
    "blocks": live.blocks,
    "streams": live.streams,
    "long-file": commands.long_file,
    "two-cores": commands.two_cores,
    "start-up": commands.start_up,
}


@click.command(help=__doc__)
@click.argument("tables", nargs=-1, type=click.Choice([*TABLES, "interfaces"]))
@click.option("--seconds", multiple=True, default=(1, 60, 3600), help="For interfaces; repeatable.")
@click.option("--rate", multiple=True, default=RATES, help="For interfaces; repeatable.")
@click.option("--channels", multiple=True, default=(1, 2), help="For interfaces; repeatable.")
def main(tables: tuple[str, ...], seconds: Any, rate: Any, channels: Any) -> None:
    grid = partial(interfaces.grid, list(product(seconds, rate, channels)))
    every = {**TABLES, "interfaces": grid}
    for name in tables or every:
        every[name]()


main()
