"""Calls on host data: which device takes them, and how Ctrl-C ends them."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar
from typing import TypeVar

from .._native import Cost, Device
from . import devices

T = TypeVar("T")

# Seconds of work that are not worth a thread to wait for them.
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


def compute(work: Callable[[Device], T], cost: Cost) -> T:
    """Gives `work` the chosen device."""
    name, seconds = choice(), cost.seconds
    # Counting the threads takes longer than a small call.
    stays_on_cpu = name == "auto" and not (seconds > _SHORT and cost.favours_gpu(devices.threads()))
    return interruptibly(work, devices.cpu() if stays_on_cpu else devices.named(name), seconds)


def compute_on_gpu(work: Callable[[Device], T], cost: Cost) -> T:
    """The same for work that has kernels from `load`, which have no code for the CPU."""
    if (name := choice()) == "cpu":
        raise ValueError("a kernel that was loaded from PTX needs a GPU, but the chosen device is the CPU")
    try:
        device = devices.named("gpu" if name == "auto" else name)
    except RuntimeError as error:
        raise RuntimeError(f"a kernel that was loaded from PTX needs a GPU: {error}") from None
    return interruptibly(work, device, cost.seconds)


def interruptibly(work: Callable[[Device], T], device: Device, seconds: float) -> T:
    """Python handles signals on its main thread alone, so that one waits while another does long work."""
    if seconds < _SHORT or threading.current_thread() is not threading.main_thread():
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
