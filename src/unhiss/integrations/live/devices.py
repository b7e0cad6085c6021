"""PortAudio's devices, with errors that say what to do."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from unhiss.errors import InputError, MissingExtraError, UnhissError

try:
    import sounddevice
except ImportError as error:
    raise MissingExtraError("Live audio", "live") from error
except OSError as error:
    raise UnhissError(
        "live audio needs the PortAudio library: on Debian or Ubuntu, apt install libportaudio2"
    ) from error

Direction = Literal["input", "output"]
_HINT = "unhiss live --list shows the devices"


@dataclass(frozen=True)
class Device:
    """One direction of a sound device."""

    index: int
    name: str
    system: str  # such as ALSA or Core Audio
    direction: Direction
    channels: int  # the most it has
    rate: int  # its own
    is_default: bool


def list_devices(direction: Direction) -> list[Device]:
    """The devices that can record, or those that can play."""
    default = sounddevice.default.device[direction]
    return [
        Device(
            found["index"],
            found["name"],
            sounddevice.query_hostapis(found["hostapi"])["name"],
            direction,
            channels,
            round(found["default_samplerate"]),
            found["index"] == default,
        )
        for found in sounddevice.query_devices()
        if (channels := found[f"max_{direction}_channels"])
    ]


def find_device(wanted: str | None, direction: Direction) -> Device:
    """The device with this number, name or part of a name. None is the system's default.

    PortAudio lists a device once for each sound system, of which Windows has four. A name is taken
    from the default device's system if it is there, and else from the first that has it.
    """
    devices = list_devices(direction)
    if not devices:
        fix = "connect a microphone" if direction == "input" else "record with -o FILE"
        raise InputError(f"found no {direction} device: {fix}")
    if wanted is None:
        matches = [device for device in devices if device.is_default]
    elif wanted.isdecimal():
        matches = [device for device in devices if device.index == int(wanted)]
    else:
        matches = [device for device in devices if wanted.casefold() in device.name.casefold()]
        matches = [device for device in matches if device.name == wanted] or matches
        systems = [device.system for device in devices if device.is_default]
        found = [device.system for device in matches]
        system = next((each for each in systems + found if each in found), None)
        matches = [device for device in matches if device.system == system]
    if not matches:
        problem = "is the default" if wanted is None else f"matches {wanted!r}"
        raise InputError(f"no {direction} device {problem}: {_HINT}")
    if len(matches) > 1:
        names = ", ".join(f"{device.index} ({device.name})" for device in matches)
        raise InputError(f"{wanted!r} matches several devices, so give a number: {names}")
    return matches[0]


@contextmanager
def running(
    device: Device, channels: int, block: int, callback: Callable[..., None], latency: str
) -> Iterator[Any]:
    """Run `callback` on float32 blocks of `block` frames, at the device's own rate."""
    kind = sounddevice.InputStream if device.direction == "input" else sounddevice.OutputStream
    stream = None
    try:
        try:
            stream = kind(
                device=device.index,
                samplerate=device.rate,
                channels=channels,
                dtype="float32",
                blocksize=block,
                latency=latency,
                callback=callback,
            )
            stream.start()
        except sounddevice.PortAudioError as error:
            raise UnhissError(f"cannot open the device {device.name}: {error}") from error
        yield stream
    finally:
        if stream is not None:
            stream.close()


def check_channels(device: Device, channels: int) -> None:
    if channels > device.channels:
        raise InputError(
            f"{device.name} has {device.channels} {device.direction} channels, not {channels}"
        )
