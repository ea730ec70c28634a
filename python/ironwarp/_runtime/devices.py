"""The devices of this process: their names, and the handles that have been opened."""

import functools
import operator
import os
import re
from dataclasses import dataclass

from .. import _native
from .._native import Device
from . import current, forks


@dataclass(frozen=True)
class DeviceInfo:
    """A device that :func:`devices` found."""

    name: str
    """As a `device` argument takes it: `"cpu"`, `"gpu:0"`, ..."""
    model: str
    memory: int | None = None
    """A GPU's, in bytes."""
    compute_capability: tuple[int, int] | None = None


_threads: int | None = None
_preferred_gpu: int | None = None


def devices() -> list[DeviceInfo]:
    """The CPU, and then each GPU that ironwarp can use. Looking for GPUs starts CUDA."""
    return [DeviceInfo("cpu", f"{threads()} threads"), *usable_gpus().values()]


@functools.cache
def usable_gpus() -> dict[int, DeviceInfo]:
    try:
        found = _native.gpus()
    except RuntimeError:
        # There is no driver, or it cannot serve this process. Naming a GPU gives the reason.
        return {}
    return {
        index: DeviceInfo(name_of(index), model, memory, capability)
        for index, (model, memory, capability, is_usable) in enumerate(found)
        if is_usable
    }


def name_of(gpu: int | None) -> str:
    return "cpu" if gpu is None else f"gpu:{gpu}"


def check_name(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|(gpu|cuda)(:\d+)?", name):
        raise ValueError(f"a device is 'cpu', 'gpu', 'gpu:N' or 'auto', not {name!r}")
    return name


def named(name: object) -> Device:
    """Torch's devices, and its word "cuda", serve as names too."""
    kind, _, index = check_name(str(name)).partition(":")
    if kind == "cpu":
        return cpu()
    if kind == "auto":
        return _best()
    return stream(int(index) if index else _default_gpu())


def _default_gpu() -> int:
    """What "gpu" and "auto" mean: the caller's current GPU, unless there is none or that is too old."""
    if _preferred_gpu is not None:
        return _preferred_gpu
    if not (usable := usable_gpus()):
        return 0
    gpu = current.gpu()
    return gpu if gpu is not None and gpu in usable else next(iter(usable))


def prefer_gpu(index: int) -> None:
    """Makes "gpu" and "auto" mean this one, on every thread."""
    global _preferred_gpu
    _preferred_gpu = index


def _best() -> Device:
    gpu = _default_gpu()
    return stream(gpu) if _opens(gpu) else cpu()


@functools.cache
def _opens(gpu: int) -> bool:
    try:
        return gpu in usable_gpus() and _opened(gpu) is not None
    except (RuntimeError, MemoryError):
        # Other processes have taken the GPU, or all its memory.
        return False


def of(gpu: int | None) -> Device:
    return cpu() if gpu is None else stream(gpu)


@functools.cache
def cpu() -> Device:
    return Device.open(None, threads())


_gpus: dict[int, Device] = {}
_streams: dict[tuple[int, int], Device] = {}
_MOST_STREAMS = 128


def _opened(gpu: int) -> Device:
    if gpu not in _gpus:
        _gpus.setdefault(gpu, Device.open(gpu, threads()))
    return _gpus[gpu]


def stream(gpu: int) -> Device:
    """The stream for arrays whose library has no current one: CUDA's default stream on that GPU.

    While torch or CuPy captures its current stream into a CUDA graph, it is that stream. A call on any other would run at
    once, and be missing from each replay.
    """
    for handle in current.streams(gpu):
        if (theirs := current_stream(gpu, handle)).is_capturing():
            return theirs
    return _streams.get((gpu, 0)) or current_stream(gpu, 0)


def uncaptured_stream(gpu: int, cause: str) -> Device:
    """CUDA's default stream, for a call that cannot be captured for that `cause`."""
    if (own := stream(gpu)).is_capturing():
        raise NotImplementedError(f"this call cannot be captured into a CUDA graph, because {cause}")
    return own


def current_stream(gpu: int, handle: int) -> Device:
    """A library's current stream. Its owner may destroy it between calls, so it is touched only during a call on it."""
    if (known := _streams.get((gpu, handle))) is not None:
        return known
    if len(_streams) >= _MOST_STREAMS:
        _streams.clear()
    return _streams.setdefault((gpu, handle), _opened(gpu).on_stream(handle, None))


def opened_gpus() -> list[Device]:
    return list(_gpus.values())


def threads() -> int:
    """The number of threads that a call on the CPU uses."""
    if _threads is not None:
        return _threads
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def set_threads(count: int) -> None:
    """Sets the number of threads for calls on the CPU. It starts as `OMP_NUM_THREADS`, or one for each core."""
    global _threads
    if operator.index(count) < 1:
        raise ValueError(f"the number of threads is at least 1, not {count}")
    _threads = count
    cpu.cache_clear()


def _forget_the_parents() -> None:
    _native.note_fork()
    _gpus.clear()
    _streams.clear()
    for opened in (usable_gpus, _opens, cpu):
        opened.cache_clear()


forks.in_each_child(_forget_the_parents)
