"""The GPU and the streams that the calling thread has made current, through torch or CuPy.

Nothing here imports either library, or starts CUDA in it. Asking one raises `AttributeError` while another thread is
still importing it. Asking CuPy raises `RuntimeError` if it does not suit the driver, and Dask imports it all the same.
"""

import contextlib
import sys
from typing import Any

from .. import _native

# CUDA's default stream has this handle, and 0.
LEGACY_STREAM = 1


def gpu() -> int | None:
    """`None` if the thread has chosen none. Torch is asked first, since it delays telling CUDA of some changes."""
    with contextlib.suppress(AttributeError):
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            return int(torch.cuda.current_device())
    return _native.current_gpu()


def streams(gpu: int) -> list[int]:
    """The handles of torch's and CuPy's current streams on that GPU, other than the default one."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    handles = []
    try:
        if torch and torch.cuda.is_initialized() and (handle := _torchs_handle(torch, gpu)):
            handles.append(handle)
        if cupy and (handle := cupy.cuda.get_current_stream(gpu).ptr) > LEGACY_STREAM:
            handles.append(handle)
    except (AttributeError, RuntimeError, IndexError):
        # The last is CuPy's for a GPU that does not exist, which opening that GPU reports better.
        pass
    return handles


def _torchs_handle(torch: Any, gpu: int) -> int:
    try:
        # Torch's own compiler calls this, which is twenty times as quick as making a `Stream`.
        handle: int = torch._C._cuda_getCurrentRawStream(gpu)
    except AttributeError:
        handle = torch.cuda.current_stream(gpu).cuda_stream
    return handle


def is_torchs_own(stream: Any) -> bool:
    """Torch never destroys the streams of its pools. It numbers those, and identifies an external one by its handle."""
    return bool(stream.cuda_stream == 0 or stream.stream_id != stream.cuda_stream)


def owner_of_stream(gpu: int, handle: int) -> object:
    """An object that keeps a current stream valid for as long as it lives, or `None` if there is no such object."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    with contextlib.suppress(AttributeError, RuntimeError):
        if torch and torch.cuda.is_initialized():
            stream = torch.cuda.current_stream(gpu)
            if stream.cuda_stream == handle and is_torchs_own(stream):
                return stream
        if cupy:
            stream = cupy.cuda.get_current_stream(gpu)
            # `Stream.from_external` gives a `Stream` too, which has this attribute.
            is_own = type(stream) is cupy.cuda.Stream and getattr(stream, "_foreign_stream_ref", None) is None
            if stream.ptr == handle and is_own:
                return stream
    return None
