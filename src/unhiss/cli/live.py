"""`unhiss live`."""

from __future__ import annotations

import math
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unhiss.cli import printable
from unhiss.cli._options import EngineCommand, engine_options
from unhiss.cli._signals import ENDINGS

if TYPE_CHECKING:
    from unhiss.integrations.live.session import Status

_METER_DB, _METER_CELLS = 72, 12


@click.command(cls=EngineCommand)
@click.option("--list", "only_list", is_flag=True, help="Show the devices, and exit.")
@click.option("--from", "source", metavar="DEVICE", help="A number, or part of a name.")
@click.option("--to", "target", metavar="DEVICE", help="The device to play on.")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Record a WAV file. Nothing is played, unless --to is given too.",
)
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
@click.option("--duration", "seconds", type=float, metavar="SECONDS", help="Stop after this long.")
@click.option("--channels", type=click.IntRange(1), default=1, metavar="N", help="[default: 1]")
@click.option(
    "--block-ms", default=10.0, metavar="MS", help="Raise it against dropouts.  [default: 10]"
)
@engine_options
@click.option("-q", "--quiet", is_flag=True, help="Show only warnings and errors.")
def command(
    only_list: bool,
    source: str | None,
    target: str | None,
    output: Path | None,
    quiet: bool,
    **options: Any,
) -> None:
    """Clean a microphone, and play or record it until Ctrl-C.

    The default devices are the system's. Wear headphones, or the microphone hears the speaker.

    \b
      unhiss live --list
      unhiss live --from usb --to headphones --delay-ms 8
      unhiss live -o take.wav
    """
    if only_list:
        _list_devices()
        return
    from unhiss.integrations.live.devices import find_device
    from unhiss.integrations.live.session import Session

    def tell(message: str, always: bool = False) -> None:
        if always or not quiet:
            click.echo(f"unhiss: {printable(message)}", err=True)

    microphone = find_device(source, "input")
    speaker = find_device(target, "output") if target is not None or not output else None
    session = Session(microphone, speaker, output, **options)
    ends = [f"{speaker.name} ({speaker.rate} Hz)"] if speaker else []
    ends += [str(output)] if output else []
    with _stopping_on_signals(session.stop), _meters(quiet) as show:
        tell(f"{microphone.name} ({microphone.rate} Hz) to {' and '.join(ends)}; Ctrl-C stops")
        status = session.run(show)
    tell(f"{status.seconds:.1f} s, dropouts: {status.dropouts}", always=status.dropouts > 0)


def _list_devices() -> None:
    from unhiss.integrations.live.devices import list_devices

    for title, devices in [
        ("Inputs (--from)", list_devices("input")),
        ("Outputs (--to)", list_devices("output")),
    ]:
        click.echo(title if devices else f"{title}: none")
        for device in devices:
            facts = f"{device.system}, {device.rate} Hz, channels: {device.channels}"
            default = ", default" if device.is_default else ""
            click.echo(f"{device.index:4}  {printable(device.name)}  ({facts}{default})")


@contextmanager
def _meters(quiet: bool) -> Iterator[Callable[[Status], None]]:
    """A function that redraws one line of a terminal. Elsewhere it does nothing."""
    shown = not quiet and sys.stderr.isatty()

    def draw(line: str) -> None:
        if shown:
            width = shutil.get_terminal_size().columns - 1
            with suppress(OSError):  # a closed terminal must not cost the recording
                click.echo(f"\r{line[:width]:{width}}\r", err=True, nl=False)

    def show(status: Status) -> None:
        minutes, seconds = divmod(int(status.seconds), 60)
        levels = f"in {_meter(status.input_peak)}  out {_meter(status.output_peak)}"
        draw(f"{minutes}:{seconds:02}  {levels}  dropouts: {status.dropouts}")

    try:
        yield show
    finally:
        draw("")


def _meter(peak: float) -> str:
    level = 20 * math.log10(max(peak, 1e-5))
    cells = min(round(_METER_CELLS * (1 + level / _METER_DB)), _METER_CELLS)
    return f"[{'#' * cells:{_METER_CELLS}}] " + ("clipped" if peak > 0.999 else f"{level:4.0f} dB")


@contextmanager
def _stopping_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C is the normal way to end, so it finishes the file. A second one does not wait."""
    before = {n: signal.getsignal(n) for n in ENDINGS if signal.getsignal(n) != signal.SIG_IGN}

    def handle(number: int, frame: Any) -> None:
        stop()
        if number == signal.SIGINT:
            signal.signal(number, signal.SIG_DFL)

    for number in before:
        signal.signal(number, handle)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
