"""Seeded damage to valid files, and the limits within which a parser must answer."""

import re
import signal
import tracemalloc
from contextlib import contextmanager, suppress

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from unhiss import InputError

MOST_BYTES = 16 << 20
MOST_SECONDS = 5
# What lengths and counts most often go wrong at.
EXTREMES = [
    *(b"\0", b"\1", b"\x7f", b"\x80", b"\xff", b"\0\0", b"\xff\xff", bytes(4), b"\0\0\0\1"),
    *(b"\1\0\0\0", b"\x7f" * 4, b"\xff" * 4, b"\xf0\xff\xff\x7e", bytes(8), b"\xff" * 8),
]


def seeded(examples):
    """Settings under which every run tries the same examples."""
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        phases=[Phase.explicit, Phase.generate],  # Shrinking a damaged file is slow.
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


@st.composite
def mutated(draw, data):
    """`data` with a few fields overwritten, bytes put in or taken out, or its end cut off."""
    # Sizes and counts lie near the names of chunks, boxes and tags.
    names = [0, *(found.start() for found in re.finditer(rb"[A-Za-z][A-Za-z\d ]{2,}", data))]
    near = st.builds(int.__add__, st.sampled_from(names), st.integers(-4, 28))
    changed = bytearray(data)
    for _ in range(draw(st.integers(1, 3))):
        at = max(0, draw(near | st.integers(0, len(data))))
        new = draw(st.sampled_from(EXTREMES) | st.binary(max_size=4))
        replaced = draw(st.sampled_from([len(new)] * 5 + [0, 8, len(data)]))
        changed[at : at + replaced] = new
    return bytes(changed)


@contextmanager
def survives():
    """The block must end soon and in little memory, with a result or an InputError."""

    def hung(*_):
        raise AssertionError("the parser hangs")

    if has_timer := hasattr(signal, "setitimer"):
        previous = signal.signal(signal.SIGVTALRM, hung)
        signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
    tracemalloc.start()
    try:
        with suppress(InputError):
            yield
        assert tracemalloc.get_traced_memory()[1] < MOST_BYTES
    finally:
        tracemalloc.stop()
        if has_timer:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, previous)
