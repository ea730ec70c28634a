"""Keeps other libraries' GPU memory alive until our work on it is done.

Spans gather in an open batch for each stream, and each call moves the batch's event past its own work. A batch is
closed when it has grown large, or when the sweeper thread comes by, and is dropped once the GPU has passed its event.
The sweeper only queries events. It never touches a stream, whose owner may have destroyed it or be capturing it.
"""

import atexit
import contextlib
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .._native import Device, Event, Span
from . import devices, forks

_BATCH_BYTES = 64 << 20
_SWEEP_SECONDS = 0.02
# A host that runs so far ahead that this share of a GPU's memory is held waits for the oldest batch.
_MOST_HELD = 1 / 8


@dataclass(slots=True)
class _Batch:
    event: Event
    spans: list[Span] = field(default_factory=list)
    bytes: int = 0

    def wait(self) -> None:
        # A GPU that cannot be awaited has failed, and runs nothing more. The next call on it reports that.
        with contextlib.suppress(RuntimeError):
            self.event.synchronize()

    def is_done(self) -> bool:
        try:
            return self.event.is_done()
        except RuntimeError:
            self.wait()
            return True


class _Keeper:
    """That of one GPU."""

    def __init__(self) -> None:
        # Dropping a span runs its owner's code, which may call us again.
        self._lock = threading.RLock()
        self._open: dict[Device, _Batch] = {}
        self._closed: deque[_Batch] = deque()
        self._sweeper: threading.Thread | None = None
        self._is_exiting = threading.Event()

    def hold(self, stream: Device, span: Span, size: int) -> None:
        with self._lock:
            if (batch := self._open.get(stream)) is None:
                batch = self._open[stream] = _Batch(stream.record())
                if self._sweeper is None and not self._is_exiting.is_set():
                    self._sweeper = threading.Thread(
                        target=self._sweep_until_idle, name="ironwarp", daemon=True
                    )
                    self._sweeper.start()
            else:
                stream.record_again(batch.event)
            batch.spans.append(span)
            batch.bytes += size
            if batch.bytes < _BATCH_BYTES:
                return
            self.sweep()
            excess = self._past(stream.memory * _MOST_HELD)
        if excess is not None:
            excess.synchronize()

    def _past(self, limit: float) -> Event | None:
        """The event of the newest batch that has more than `limit` bytes in the batches after it."""
        for batch in reversed(self._closed):
            if limit < 0:
                return batch.event
            limit -= batch.bytes
        return None

    def release(self, spans: Sequence[Span]) -> None:
        with self._lock:
            for batch in [*self._open.values(), *self._closed]:
                batch.bytes -= sum(span.borrowed_bytes for span in batch.spans if span in spans)
                batch.spans = [span for span in batch.spans if span not in spans]

    def release_after_wait(self, stream: Device) -> None:
        with self._lock:
            batch = self._open.get(stream)
        # Its event may have been recorded just after the wait.
        if batch is not None:
            batch.wait()
        self.sweep()

    def sweep(self) -> None:
        with self._lock:
            batches = [*self._closed, *self._open.values()]
            self._open = {}
            self._closed = deque(batch for batch in batches if not batch.is_done())

    def _sweep_until_idle(self) -> None:
        while not self._is_exiting.wait(_SWEEP_SECONDS):
            with self._lock:
                self.sweep()
                if not self._closed and not self._open:
                    self._sweeper = None
                    return

    def stop(self) -> None:
        """A thread must not be inside the driver when the interpreter ends."""
        self._is_exiting.set()
        if (sweeper := self._sweeper) is not None:
            sweeper.join()
        self.sweep()
        while self._closed:
            self._closed.popleft().wait()


_keepers: dict[int | None, _Keeper] = {}


def hold(stream: Device, span: Span) -> None:
    """Keeps `span`, if it is another library's, until `stream` has done the work that it has now.

    If that work is being captured into a CUDA graph, the graph keeps the span instead.
    """
    if (size := span.borrowed_bytes) and not stream.attach_to_capture(span):
        keeper = _keepers.get(span.gpu) or _keepers.setdefault(span.gpu, _Keeper())
        keeper.hold(stream, span, size)


def release(stream: Device, spans: Sequence[Span]) -> None:
    """For spans whose own library now knows of our work on them."""
    if keeper := _keepers.get(stream.gpu):
        keeper.release(spans)


def release_after_wait(stream: Device | None) -> None:
    """Follows a call that has waited for `stream`, whose caller knows that the earlier work there is done."""
    if stream is not None and (keeper := _keepers.get(stream.gpu)):
        keeper.release_after_wait(stream)


def synchronize() -> None:
    """Waits for all work, of any library, on the GPUs that ironwarp has used."""
    gpus = devices.opened_gpus()
    for gpu in gpus:
        devices.uncaptured_stream(gpu.gpu or 0, "it waits for the GPU")
    # One GPU's error is raised only after the others have been awaited.
    with contextlib.ExitStack() as steps:
        for keeper in list(_keepers.values()):
            steps.callback(keeper.sweep)
        for gpu in gpus:
            steps.callback(gpu.synchronize_all)


_caches: list[Callable[[], object]] = []


def on_trim(forget: Callable[[], object]) -> None:
    """Has `trim` empty a cache that may hold GPU memory."""
    _caches.append(forget)


def trim() -> None:
    """Waits for the GPUs, and gives the memory in ironwarp's pools back to the driver."""
    synchronize()
    for forget in _caches:
        forget()
    for gpu in devices.opened_gpus():
        gpu.trim()


@atexit.register
def _stop() -> None:
    for keeper in list(_keepers.values()):
        keeper.stop()


forks.in_each_child(_keepers.clear)
