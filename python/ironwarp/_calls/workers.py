"""Gives the `distributed` workers of one machine different GPUs.

They have no ranks, and may be started and replaced in any way. So each takes the first free one of these lock
files, and holds it until its process ends:

    round 0:  GPU 0, GPU 1, ...
    round 1:  GPU 0, GPU 1, ...      where there are more workers than GPUs
"""

import getpass
import itertools
import os
import sys
import tempfile
import threading
from pathlib import Path
from urllib.parse import quote

from .._runtime import devices

_choosing = threading.Lock()
_held: list[object] = []


def take_a_gpu() -> None:
    """Does nothing outside a worker, or with no choice of GPUs."""
    if _held or not _is_worker() or len(devices.usable_gpus()) < 2:
        return
    # `distributed` depends on it.
    import locket

    folder = Path(tempfile.gettempdir(), f"ironwarp-{_user()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    with _choosing:
        seats = ((gpu, turn) for turn in itertools.count() for gpu in devices.usable_gpus())
        while not _held:
            gpu, turn = next(seats)
            lock = locket.lock_file(str(folder / f"gpu-{_machines_name(gpu)}-{turn}.lock"), timeout=0)
            try:
                lock.acquire()
            except locket.LockError:
                continue
            devices.prefer_gpu(gpu)
            _held.append(lock)


def _is_worker() -> bool:
    if (distributed := sys.modules.get("distributed")) is None:
        return False
    try:
        distributed.get_worker()
    except ValueError:
        return False
    return True


def _user() -> object:
    return os.getuid() if hasattr(os, "getuid") else getpass.getuser()


def _machines_name(gpu: int) -> str:
    """Processes that see different GPUs number them differently."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    return quote(visible[gpu].strip(), safe="") if len(visible) > gpu and visible[gpu] else str(gpu)
