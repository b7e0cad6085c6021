"""Lets a stream use a network that looks ahead, by holding its input back.

The recording is surveyed first (`overview`). Then each block is heard by a stream that only takes
features (`hearing`), and waits while the network runs on its piece (`forecast`, `pieces`) and music
is looked for (`music`). The stream that cleans it is fed the results (`informed`).
"""

from unhiss.foresight.start import Blocks, stream_for

__all__ = ["Blocks", "stream_for"]
