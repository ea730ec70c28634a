"""What the extension's short path for repeated calls needs to know of an array library."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from .._native import Device
from .._runtime import keeper, operands
from .programs import DISPATCHER


class ArrayLibrary(NamedTuple):
    array_type: type
    stream: Callable[[int, Any], tuple[Device, Any]]
    """Given the arrays' GPU and the handle of their library's current stream, the stream to work on and a token."""
    finish: Callable[[Any, Device, Any], object]
    """Is called with each array of borrowed memory once work on it has been enqueued, and with that stream and token."""
    empty: Callable[[Any, str | None, Any], Any] | None
    """Room for a result beside an array, with another type or shape unless that is `None`."""


_has_torch = False


def admit_torch() -> None:
    """The short path borrows tensors through DLPack's C exchange API, which an old torch lacks."""
    global _has_torch
    if not _has_torch:
        _has_torch, tensor = True, sys.modules["torch"].Tensor
        if hasattr(tensor, "__dlpack_c_exchange_api__"):
            DISPATCHER.register(
                ArrayLibrary(tensor, operands.torch_streams, _keep_tensor, operands.empty_tensor)
            )


def _keep_tensor(tensor: Any, stream: Device, torchs_own: Any) -> None:
    if torchs_own is None:
        keeper.hold(stream, operands.Torch(tensor).span)
    else:
        tensor.record_stream(torchs_own)
