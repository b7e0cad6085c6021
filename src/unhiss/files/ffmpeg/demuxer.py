"""One pass through a file that serves each audio track's decoder, and the copier of the rest.

An open MP4 holds the index of all its tracks, so opening it for each would take memory by the
square of their number. Packets wait here for their reader. A reader that falls far behind the
others, or meets damage, goes on alone in a container of its own.
"""

from __future__ import annotations

import threading
from collections import Counter, deque
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import av
from av.stream import Discard

from unhiss.errors import InputError
from unhiss.files.ffmpeg.containers import open_container, packets_of
from unhiss.files.kinds import Kind

_WAITING_BYTES = 16 << 20  # a few seconds of all but the densest video
_PACKET_BYTES = 512  # what a packet takes besides its data


class Demuxer:
    """Hands out passes through the file at `path`."""

    def __init__(self, path: str, kind: Kind) -> None:
        self._path, self._kind = path, kind
        self._latest: SharedContainer | None = None

    @contextmanager
    def join(self, track: int | None) -> Iterator[SharedContainer]:
        """A pass for the audio stream with the index `track` or, given None, for all the rest."""
        if not (self._latest and self._latest.readers and track in self._latest.vacant):
            self._latest = SharedContainer(self._path, self._kind)
        joined = self._latest
        joined.vacant.remove(track)
        joined.readers += 1
        try:
            yield joined
        finally:
            joined.readers -= 1
            if not joined.readers:
                joined.close()


class SharedContainer:
    """An open container, and the packets that it has read ahead of each reader."""

    def __init__(self, path: str, kind: Kind) -> None:
        self._path, self._kind, self._stack = path, kind, ExitStack()
        self.container = self._stack.enter_context(open_container(path, kind))
        self.vacant = {None, *map(_reader_of, self.container.streams)}
        self.readers = 0
        self._queues = {reader: deque[av.Packet]() for reader in self.vacant}
        self._sizes = Counter[int | None]()  # of the queues, in bytes
        self._ahead = packets_of(self.container, list(self.container.streams))
        self._lock = threading.RLock()  # The decoders and the copier may be in different threads.

    def packets(self, indexes: Collection[int]) -> Iterator[av.Packet]:
        """The packets of some of one reader's streams."""
        streams = [self.container.streams[index] for index in indexes]
        reader, given = _reader_of(streams[0]), Counter[int]()
        while (packet := self._take(reader)) is not None:
            if packet.stream_index in indexes:
                given[packet.stream_index] += 1
                yield packet
        with self._lock:
            # Another stream's packet that lies past the end of the file ends a pass early.
            is_whole = all(given[each.index] >= len(each.index_entries) for each in streams)
            if is_whole and reader in self._queues:
                return
            self._drop(reader)
        with open_container(self._path, self._kind) as own:
            for packet in packets_of(own, [own.streams[index] for index in indexes]):
                given[packet.stream_index] -= 1
                if given[packet.stream_index] < 0:
                    yield packet

    def close(self) -> None:
        """Free the container and the packets that no reader took."""
        self._queues.clear()
        self._stack.close()

    def _take(self, reader: int | None) -> av.Packet | None:
        """The reader's next packet. None at the end of the file, or if it must go on alone."""
        with self._lock:
            while reader in self._queues and not self._queues[reader]:
                try:
                    packet = next(self._ahead)
                except StopIteration:
                    return None
                except InputError:  # Alone, each finds out whether the damage is in its streams.
                    self._queues.clear()
                    return None
                if (owner := _reader_of(packet.stream)) in self._queues:
                    self._queues[owner].append(packet)
                    self._sizes[owner] += packet.size + _PACKET_BYTES
                    if self._sizes.total() > _WAITING_BYTES:
                        self._drop(self._sizes.most_common(1)[0][0])
            if reader not in self._queues:
                return None
            self._sizes[reader] -= self._queues[reader][0].size + _PACKET_BYTES
            return self._queues[reader].popleft()

    def _drop(self, reader: int | None) -> None:
        self._queues.pop(reader, None)
        del self._sizes[reader]
        for stream in self.container.streams:
            if _reader_of(stream) == reader:
                stream.discard = Discard.all


def _reader_of(stream: Any) -> int | None:
    return stream.index if stream.type == "audio" else None
