"""What a call needs of each array library: its memory, its current stream, and room for a result."""

import contextlib
import functools
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .. import _native
from .._native import Device, Span
from . import devices, dtypes, forks, keeper

# DLPack's numbers for memory on the host, on a GPU, and that CUDA manages.
DLPACK_CPU, DLPACK_CUDA, _DLPACK_MANAGED = 1, 2, 13
# CUDA's default stream is also its "legacy" one.
LEGACY_STREAM = 1


class Operand(ABC):
    """An array, for the length of one call."""

    __slots__ = ("array", "span", "stream")
    array: Any
    span: Span
    stream: Device | None
    """On which its library would work on it now. `None` on the host."""

    @abstractmethod
    def __init__(self, array: Any) -> None: ...

    @abstractmethod
    def empty(self, dtype: str | None = None, shape: Sequence[int] | None = None) -> Self:
        """Room for a result, from the same library and on the same device. `None` means as this has."""

    def _fresh(self, room: Any) -> Self:
        """The operand of a new array, which needs no checks and is on the same stream."""
        fresh = object.__new__(type(self))
        fresh.array, fresh.span, fresh.stream = room, _native.borrow_current(room)[0], self.stream
        return fresh

    @classmethod
    def for_writing(cls, array: Any) -> Self:
        operand = cls(array)
        if operand.span.is_read_only:
            raise ValueError("output array is read-only")
        return operand

    def keep(self) -> None:
        """Is called on the caller's arrays once work on them has been enqueued."""
        if self.stream is not None:
            keeper.hold(self.stream, self.span)

    def deliver(self) -> Any:
        """The array, once its span has been written."""
        return self.array


class NumPy(Operand):
    """DLPack has no extended floats, other byte orders or packed records, so those pass through a copy."""

    __slots__ = ("_is_copy", "_plain")

    def __init__(self, array: Any, *, is_output: bool = False) -> None:
        self.array = self._plain = array = np.asarray(array)
        dtype = array.dtype
        dtypes.check_numeric(dtype)
        plain = _PLAIN_TYPES.get(dtype.char) or dtype.newbyteorder("=")
        is_packed = not array.flags.aligned or any(step % dtype.itemsize for step in array.strides)
        self._is_copy = plain != dtype or is_packed
        if self._is_copy:
            self._plain = np.empty(array.shape, plain) if is_output else array.astype(plain, order="C")
        self.span, self.stream = _native.borrow_current(self._plain)[0], None

    def empty(self, dtype: str | None = None, shape: Sequence[int] | None = None) -> Self:
        own = self.array.dtype.newbyteorder("=")
        return type(self)(
            np.empty(self.array.shape if shape is None else shape, dtype or own), is_output=True
        )

    @classmethod
    def for_writing(cls, array: Any) -> Self:
        if not isinstance(array, np.ndarray):
            raise TypeError(
                f"a {type(array).__name__} cannot be filled in place; store the result in it instead"
            )
        if not array.flags.writeable:
            raise ValueError("output array is read-only")
        operand = cls(array, is_output=True)
        operand.array = array
        return operand

    def deliver(self) -> Any:
        if self._is_copy:
            self.array[...] = self._plain
        return self.array


_PLAIN_TYPES = {"g": np.dtype(np.float64), "G": np.dtype(np.complex128)}


class Torch(Operand):
    __slots__ = ("_torch_stream",)

    def __init__(self, array: Any) -> None:
        if array.requires_grad:
            raise RuntimeError(
                "ironwarp computes no gradients, and this tensor requires them; use tensor.detach()"
            )
        if array.is_conj() or array.is_neg():
            array = array.resolve_conj().resolve_neg()
        self.array = array
        self.span, handle = _native.borrow_current(array)
        if (gpu := self.span.gpu) is None:
            self.stream = None
            return
        if handle is None:
            handle = sys.modules["torch"].cuda.current_stream(gpu).cuda_stream
        self.stream, self._torch_stream = _torch_streams(gpu, handle)

    def empty(self, dtype: str | None = None, shape: Sequence[int] | None = None) -> Self:
        """As torch's own functions do, it keeps a layout such as `channels_last`."""
        torch = sys.modules["torch"]
        if dtype is None and shape is None:
            return self._fresh(torch.empty_like(self.array))
        own = getattr(torch, dtype or self.span.dtype)
        if shape is None:
            return self._fresh(torch.empty_like(self.array, dtype=own))
        return self._fresh(self.array.new_empty(shape, dtype=own))

    @classmethod
    def for_writing(cls, array: Any) -> Self:
        operand = cls(array)
        if operand.array is not array:
            raise ValueError("a conjugated or negated view cannot be an output")
        # Autograd then notices if it has saved the values that are about to be replaced.
        sys.modules["torch"].autograd.graph.increment_version(array)
        return operand

    def keep(self) -> None:
        if self.stream is not None:
            self.array.record_stream(self._torch_stream)


@functools.lru_cache(maxsize=128)
def _torch_streams(gpu: int, handle: int) -> tuple[Device, Any]:
    """The current stream, which has that `handle`, as ours and as torch's. Torch destroys none of its own."""
    return devices.stream(gpu, handle), sys.modules["torch"].cuda.current_stream(gpu)


forks.in_each_child(_torch_streams.cache_clear)


class CuPy(Operand):
    __slots__ = ()

    def __init__(self, array: Any) -> None:
        self.array = array
        self.span = _native.borrow_current(array)[0]
        self.stream = _cupy_stream(self.span.gpu or 0)

    def empty(self, dtype: str | None = None, shape: Sequence[int] | None = None) -> Self:
        cupy, array = sys.modules["cupy"], self.array
        form = array.shape if shape is None else shape, dtype or array.dtype
        if cupy.cuda.runtime.getDevice() == self.span.gpu:
            return self._fresh(cupy.ndarray(*form))
        with array.device:
            return self._fresh(cupy.ndarray(*form))


def _cupy_stream(gpu: int) -> Device:
    current = sys.modules["cupy"].cuda.get_current_stream(gpu)
    return devices.stream(gpu, current.ptr, current) if current.ptr > LEGACY_STREAM else devices.stream(gpu)


class Jax(Operand):
    """JAX has no current stream. DLPack orders its own streams with the default one, at both ends of a call."""

    __slots__ = ()

    def __init__(self, array: Any) -> None:
        if isinstance(array, sys.modules["jax"].core.Tracer):
            raise TypeError("ironwarp cannot be traced; call it outside jax.jit, grad and vmap")
        self.array = array
        self.span, self.stream = borrow_on_default_stream(array)

    def empty(self, dtype: str | None = None, shape: Sequence[int] | None = None) -> Self:
        shape = self.span.shape if shape is None else shape
        numpy = sys.modules["jax"].numpy
        room = type(self)(numpy.empty(shape, dtype or self.span.dtype, device=self.array.device))
        room.span = room.span.made_writable()
        return room

    @classmethod
    def for_writing(cls, array: Any) -> Self:
        raise TypeError("JAX arrays are immutable, and cannot be an output")

    def deliver(self) -> Any:
        # JAX takes the room to be ready already. A new array over it waits for our work.
        self.keep()
        return sys.modules["jax"].dlpack.from_dlpack(Exporter(self.span))


def borrow_on_default_stream(array: Any) -> tuple[Span, Device | None]:
    kind, index = array.__dlpack_device__()
    stream = devices.stream(index) if kind in (DLPACK_CUDA, _DLPACK_MANAGED) else None
    return _native.borrow(array, stream or devices.cpu()), stream


class Exporter:
    """A span, as other libraries' `from_dlpack` takes it."""

    __slots__ = ("_span",)

    def __init__(self, span: Span) -> None:
        self._span = span

    def __dlpack_device__(self) -> tuple[int, int]:
        return (DLPACK_CPU, 0) if self._span.gpu is None else (DLPACK_CUDA, self._span.gpu)

    def __dlpack__(self, *, stream: int | None = None, max_version: tuple[int, int] | None = None) -> object:
        is_versioned = max_version is not None and max_version[0] >= 1
        if (gpu := self._span.gpu) is None:
            return _native.export(self._span, devices.cpu(), None, is_versioned)
        if (known := _known_stream(gpu, stream or 0)) is not None:
            return _native.export(self._span, known, None, is_versioned)
        # A handle of -1 asks for no ordering.
        return _native.export(self._span, devices.stream(gpu), max(stream or 0, 0), is_versioned)


def _known_stream(gpu: int, handle: int) -> Device | None:
    """The stream with that handle, if it is sure to outlive the memory that is exported to it."""
    if handle in (0, LEGACY_STREAM):
        return devices.stream(gpu)
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and torch.cuda.is_initialized() and torch.cuda.current_stream(gpu).cuda_stream == handle:
        return devices.stream(gpu, handle)
    # Dask imports CuPy wherever it is installed, whether or not it suits the driver.
    with contextlib.suppress(RuntimeError):
        if cupy and cupy.cuda.get_current_stream(gpu).ptr == handle:
            return _cupy_stream(gpu)
    return None


# `ironwarp.Array` adds itself.
KINDS: dict[type, type[Operand]] = {np.ndarray: NumPy}
_FOREIGN: list[tuple[str, str, type[Operand]]] = [
    ("torch", "Tensor", Torch),
    ("cupy", "ndarray", CuPy),
    ("jax", "Array", Jax),
]


def is_instance(array: object, module: str, name: str) -> bool:
    """It imports nothing: where there is an array, its library has been imported."""
    return isinstance(array, getattr(sys.modules.get(module), name, ()))


def is_dask(array: object) -> bool:
    return is_instance(array, "dask.array", "Array")


def kind_of(array: object) -> type[Operand]:
    """What belongs to none of the libraries is for NumPy to convert."""
    if (known := KINDS.get(type(array))) is not None:
        return known
    if is_dask(array):
        raise NotImplementedError("only filters and resizes take Dask arrays; use map_blocks, or compute it")
    for module, name, kind in _FOREIGN:
        if is_instance(array, module, name):
            return KINDS.setdefault(type(array), kind)
    return NumPy


def borrow(array: object) -> Operand:
    return kind_of(array)(array)


def borrow_output(output: object, source: Operand) -> Operand:
    if kind_of(output) is not type(source):
        names = type(source.array).__name__, type(output).__name__
        raise TypeError("the output must be a type, or an array like the input ({}), not {}".format(*names))
    result = source.for_writing(output)
    check_same_device(source.span, result.span)
    return result


def check_same_device(one: Span, other: Span) -> None:
    if one.gpu != other.gpu:
        names = devices.name_of(one.gpu), devices.name_of(other.gpu)
        raise ValueError("the arrays are on different devices, {} and {}".format(*names))


def dtype_of(array: Any) -> str:
    return dtypes.name_of((array if hasattr(array, "dtype") else np.asarray(array)).dtype)
