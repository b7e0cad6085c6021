"""Choosing a device by name, from a list such as PortAudio gives on Windows."""

import pytest

from unhiss.errors import InputError, UnhissError

try:
    from unhiss.integrations.live import devices
except UnhissError as error:
    pytest.skip(str(error), allow_module_level=True)

LONG = "Headset Microphone (Wireless Audio Device)"
LISTED = [
    ("MME", "Microphone (Built-in)"),
    ("MME", "Microphone (USB Audio)"),
    ("MME", LONG[:31]),  # MME cuts names short.
    ("Windows DirectSound", "Microphone (USB Audio)"),
    ("Windows DirectSound", LONG),
    ("Windows WASAPI", "Microphone (USB Audio)"),
    ("Windows WASAPI", LONG),
    ("Windows WDM-KS", "Microphone 1 (USB Audio)"),
    ("Windows WDM-KS", "Microphone 2 (USB Audio)"),
]


def find(monkeypatch, wanted, default=0):
    listed = [
        devices.Device(index, name, system, "input", 2, 48000, index == default)
        for index, (system, name) in enumerate(LISTED)
    ]
    monkeypatch.setattr(devices, "list_devices", lambda direction: listed)
    return devices.find_device(wanted, "input").index


@pytest.mark.parametrize(
    ("wanted", "default", "index"),
    [
        ("usb", 0, 1),
        ("usb", 6, 5),
        ("usb", None, 1),
        ("Microphone (USB Audio)", 0, 1),
        (LONG, 0, 4),
        ("5", 0, 5),
    ],
)
def test_one_device_under_several_systems_is_not_ambiguous(monkeypatch, wanted, default, index):
    assert find(monkeypatch, wanted, default) == index


def test_two_devices_of_one_system_are(monkeypatch):
    with pytest.raises(InputError, match=r"give a number: 0 \(.*\), 1 \(.*\), 2 \([^,]*$"):
        find(monkeypatch, "MICROPHONE (")
