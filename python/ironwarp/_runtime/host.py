"""Calls on host data: which device takes them, and how Ctrl-C ends them."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar
from typing import TypeVar

from .._native import Device
from . import devices

T = TypeVar("T")

# Work is counted in multiply-adds of floats. A core with AVX2 does this many a second in a long blur.
_CORE_RATE = 33e9
# Bytes a second between ordinary memory and a GPU, on a slow bus.
_BUS_RATE = 10e9
# Seconds on the CPU below which a call never starts CUDA, and is not worth a thread to wait for it.
_SHORT = 0.01

_choice: ContextVar[str | None] = ContextVar("ironwarp_device", default=None)


@contextlib.contextmanager
def use_device(device: object) -> Iterator[None]:
    """Chooses where calls on host data compute, within a `with` block of this thread.

    `device` is `"cpu"`, `"gpu"`, `"gpu:N"` or `"auto"`. Outside any block it is `IRONWARP_DEVICE`, or else
    `"auto"`, which gives a GPU only the calls that are long enough to pay for their transfers. Arrays that
    lie on a GPU always stay there. A Dask array keeps the choice under which it was made.
    """
    token = _choice.set(devices.check_name(str(device)))
    try:
        yield
    finally:
        _choice.reset(token)


def explicit_choice() -> str | None:
    return _choice.get()


def choice() -> str:
    return _choice.get() or os.environ.get("IRONWARP_DEVICE") or "auto"


def compute(work: Callable[[Device], T], operations: float, bytes_moved: int) -> T:
    """Gives `work` the chosen device."""
    name = choice()
    seconds = operations / _CORE_RATE
    if name == "auto":
        gpu_pays = seconds > _SHORT and seconds / devices.threads() > max(_SHORT, bytes_moved / _BUS_RATE)
        device = devices.named("auto") if gpu_pays else devices.cpu()
    else:
        device = devices.named(name)
    return interruptibly(work, device, operations)


def interruptibly(work: Callable[[Device], T], device: Device, operations: float) -> T:
    """Python handles signals on its main thread alone, so that one waits while another does long work."""
    if operations / _CORE_RATE < _SHORT or threading.current_thread() is not threading.main_thread():
        return work(device)
    own = device.interruptible()
    with ThreadPoolExecutor(1, "ironwarp") as helper:
        try:
            outcome = helper.submit(work, own)
            # On Windows a signal does not end a wait, so each is short.
            while not outcome.done():
                wait([outcome], timeout=0.05)
            return outcome.result()
        finally:
            own.interrupt()
