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


def refuse_capture(gpu: int) -> None:
    """For a call on another stream than the one being captured. It would run at once, and be missing from each replay."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    try:
        is_capturing = torch and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()
        if cupy and not is_capturing:
            stream = cupy.cuda.get_current_stream(gpu)
            is_capturing = stream.ptr > LEGACY_STREAM and stream.is_capturing()
    except (AttributeError, RuntimeError, IndexError):
        # The last is CuPy's for a GPU that does not exist, which opening that GPU reports better.
        return
    if is_capturing:
        raise NotImplementedError(
            "the current stream is being captured into a CUDA graph, and ironwarp cannot be captured; make the call "
            "before or after the capture"
        )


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
