"""Keeps other libraries' GPU memory alive until our work on it is done.

An event for each call would cost as much as a small launch. So spans gather in an open batch for each stream.
One event closes a batch when it has grown large, or when the sweeper comes by, and the batch is dropped once
the GPU has passed that event.
"""

import atexit
import contextlib
import threading
from collections import deque
from dataclasses import dataclass, field

from .._native import Device, Event, Span
from . import devices, forks

_BATCH_BYTES = 64 << 20
_SWEEP_SECONDS = 0.02
# A host that runs so far ahead that this share of a GPU's memory is held waits for the oldest batch.
_MOST_HELD = 1 / 8


@dataclass
class _Batch:
    spans: list[Span] = field(default_factory=list)
    bytes: int = 0


class _Keeper:
    def __init__(self) -> None:
        # Dropping a span runs its owner's code, which may call us again.
        self._lock = threading.RLock()
        self._open: dict[Device, _Batch] = {}
        self._closed: deque[tuple[Event, _Batch]] = deque()
        self._sweeper: threading.Thread | None = None
        self._is_exiting = threading.Event()

    def hold(self, stream: Device, span: Span, size: int) -> None:
        with self._lock:
            batch = self._open.get(stream) or self._open.setdefault(stream, _Batch())
            batch.spans.append(span)
            batch.bytes += size
            if self._sweeper is None and not self._is_exiting.is_set():
                self._sweeper = threading.Thread(target=self._sweep_until_idle, name="ironwarp", daemon=True)
                self._sweeper.start()
            if batch.bytes < _BATCH_BYTES:
                return
            self.sweep()
            excess = self._past(stream.memory * _MOST_HELD)
        if excess is not None:
            excess.synchronize()

    def _past(self, limit: float) -> Event | None:
        """The event of the newest batch that has more than `limit` bytes in the batches after it."""
        for event, batch in reversed(self._closed):
            if limit < 0:
                return event
            limit -= batch.bytes
        return None

    def sweep(self) -> None:
        with self._lock:
            while self._open:
                stream, batch = self._open.popitem()
                self._closed.append((stream.record(), batch))
            self._closed = deque(closed for closed in self._closed if not closed[0].is_done())

    def _sweep_until_idle(self) -> None:
        while not self._is_exiting.wait(_SWEEP_SECONDS):
            with self._lock:
                try:
                    self.sweep()
                except RuntimeError:
                    # The GPU has failed, and runs nothing more. The next call on it reports that.
                    self._closed.clear()
                if not self._closed and not self._open:
                    self._sweeper = None
                    return

    def stop(self) -> None:
        """A thread must not be inside the driver when the interpreter ends."""
        self._is_exiting.set()
        if (sweeper := self._sweeper) is not None:
            sweeper.join()
        with contextlib.suppress(RuntimeError):
            self.sweep()
            for event, _ in self._closed:
                event.synchronize()
        self._closed.clear()


_keeper = _Keeper()


def hold(stream: Device, span: Span) -> None:
    """Keeps `span`, if it is another library's, until `stream` has done the work that it has now."""
    if size := span.borrowed_bytes:
        _keeper.hold(stream, span, size)


def synchronize() -> None:
    """Waits for all work, of any library, on the GPUs that ironwarp has used."""
    for gpu in devices.opened_gpus():
        gpu.synchronize_all()
    _keeper.sweep()


def trim() -> None:
    """Waits for the GPUs, and gives the memory in ironwarp's pools back to the driver."""
    synchronize()
    for gpu in devices.opened_gpus():
        gpu.trim()


def _start_anew() -> None:
    global _keeper
    _keeper = _Keeper()


forks.in_each_child(_start_anew)
atexit.register(lambda: _keeper.stop())
