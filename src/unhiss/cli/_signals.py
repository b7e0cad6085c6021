"""The signals that ask a command to end."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_NAMES = "SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"  # The last is Ctrl-Break on Windows.
ENDINGS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]


@contextmanager
def interruptible() -> Iterator[None]:
    """Treat a request to terminate like Ctrl-C, so that temporary files are removed."""
    is_main = threading.current_thread() is threading.main_thread()
    caught = [each for each in ENDINGS if is_main and signal.getsignal(each) == signal.SIG_DFL]
    for number in caught:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)
