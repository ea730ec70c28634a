"""What the extension's short path for repeated calls needs to know of an array library."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from .._native import Device
from .._runtime import keeper, operands
from .programs import DISPATCHER


class TorchFunctions(NamedTuple):
    empty_like: Callable[[Any], Any]
    empty: Callable[[Any, str | None, Any], Any]
    """Room for a result beside a tensor, with another type or shape unless that is `None`."""
    mark_written: Callable[[Any], object]


class ArrayLibrary(NamedTuple):
    array_type: type
    stream: Callable[..., Any]
    """Given the arrays' GPU, the stream to work on. Torch's is also given the handle of its current stream, and also gives
    the stream for `record_stream`, or `None` if that cannot be used."""
    keep: Callable[[Any, Device], object]
    """Keeps an array's borrowed memory until the stream has done its work."""
    torch: TorchFunctions | None = None


@functools.cache
def admit_torch() -> None:
    """The short path reads tensors through DLPack's C exchange API, which an old torch lacks."""
    torch = sys.modules["torch"]
    if hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
        functions = TorchFunctions(
            torch.empty_like, operands.empty_tensor, torch.autograd.graph.increment_version
        )
        DISPATCHER.register(ArrayLibrary(torch.Tensor, operands.torch_streams, _keep_tensor, functions))


def _keep_tensor(tensor: Any, stream: Device) -> None:
    keeper.hold(stream, operands.Torch(tensor).span)
