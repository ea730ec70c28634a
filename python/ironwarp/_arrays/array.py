"""ironwarp's own array."""

import functools
import operator
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._calls import dispatch, labels
from .._calls.programs import DISPATCHER, Recipe
from .._calls.run import NUMBER_TYPES, Borrowed
from .._calls.short_path import ArrayLibrary
from .._native import Device, Span
from .._runtime import devices, dlpack, dtypes, host, keeper, masks, operands, spans
from .._runtime.operands import Operand
from . import arithmetic, indexing, selection, sorting
from .values import Values

# Bytes a second between ordinary memory and a GPU, on a slow bus.
_BUS_RATE = 10e9


class Array(Values):
    """Elements on the CPU or a GPU. :func:`asarray` makes one.

    Operators act at once, and on a GPU they only enqueue, on CUDA's default stream. Slices are views.
    `numpy.asarray` brings the elements to the host, and other libraries' `from_dlpack` shares them.
    """

    __module__ = "ironwarp"
    __slots__ = ("__weakref__", "_span")

    def __init__(self, span: Span) -> None:
        if not isinstance(span, Span):
            raise TypeError("an Array is made by ironwarp.asarray")
        self._span = span

    def _viewed(self, view: indexing.View) -> Self:
        return type(self)(view.of_span(self._span))

    def __getitem__(self, key: Any) -> Self:
        if type(key) is slice and self._span.shape:
            return type(self)(indexing.rows_of(self._span, key))
        result: Self | None = selection.read_again(self, key) if type(key) is Array else None
        return super().__getitem__(key) if result is None else result

    def __setitem__(self, key: Any, value: Any) -> None:
        if not (
            type(key) is Array and selection.write_again(self, key, value, is_mask=key._type_name == "bool")
        ):
            super().__setitem__(key, value)

    def _assign(self, function: str | None, values: tuple[Any, ...]) -> None:
        arguments = function, self._span.shape
        if DISPATCHER.call(values, arithmetic.assigned, False, self, arguments) is None:
            own = Ours.for_writing(self)
            borrowed = Borrowed(values, beside=own)
            borrowed.fill(
                dispatch.program_for(borrowed, (arithmetic.assigned, False, own.span.dtype, arguments)), own
            )

    def _fetched(self, recipe: Recipe) -> float:
        borrowed = Borrowed([self])
        return float(borrowed.fetch(dispatch.program_for(borrowed, recipe)))

    @property
    def shape(self) -> tuple[int, ...]:
        return self._span.shape

    @property
    def _type_name(self) -> str:
        return self._span.dtype

    @property
    def nbytes(self) -> int:
        return spans.byte_count(self._span)

    @property
    def device(self) -> str:
        """`"cpu"` or `"gpu:N"`."""
        return devices.name_of(self._span.gpu)

    @property
    def real(self) -> Self:
        return type(self)(self._span.parts()[0]) if self._span.is_complex else self

    @property
    def imag(self) -> Self:
        if not self._span.is_complex:
            raise TypeError(f"an array of {self._type_name} has no imaginary parts")
        return type(self)(self._span.parts()[1])

    def _reshaped(self, lengths: tuple[int, ...]) -> Self:
        view = spans.reshaped(devices.of(self._span.gpu), self._span, lengths)
        return type(self)(view) if view else self.copy().reshape(lengths)

    def _adopted(self, array: Any) -> Any:
        if type(array) is Array and array._span.gpu == self._span.gpu:
            return array
        plain = labels.unlabelled(array)
        return plain if operands.kind_of(plain) is operands.NumPy else asarray(plain, device=self.device)

    def _set_view(self, view: indexing.View, value: Any) -> None:
        value = arithmetic.operand_of(value)
        part = self._viewed(view)
        part._assign(None, (part, value) if type(value) in NUMBER_TYPES else (value,))

    def sort(
        self, axis: int = -1, kind: str | None = None, order: None = None, *, stable: bool | None = None
    ) -> None:
        """Sorts in place along `axis`, as :func:`ironwarp.sort` does."""
        self[...] = sorting.sort(self, operator.index(axis), kind, order)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if self._span.gpu is None:
            return np.array(dlpack.to_numpy(self._span), dtype, copy=copy)
        if copy is False:
            raise ValueError(f"an array on {self.device} cannot become NumPy's without a copy")
        return np.asarray(_moved(self, None), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """What ironwarp lacks is done by NumPy on the host, as its other functions are."""
        result = super().__array_ufunc__(ufunc, method, *inputs, **options)
        if result is not NotImplemented or method == "at":
            return result
        if any(isinstance(one, Values) for one in (*options.get("out", ()), options.get("where"))):
            return NotImplemented
        on_host = (np.asarray(one) if isinstance(one, Values) else one for one in inputs)
        return getattr(ufunc, method)(*on_host, **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.device_of(self._span)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        array = self
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            kind, index = dl_device
            if copy is False or kind not in (dlpack.CPU, dlpack.CUDA):
                raise BufferError(
                    f"an array on {self.device} cannot be shared with DLPack's device {dl_device}"
                )
            array = _moved(self, None if kind == dlpack.CPU else index)
        elif copy:
            array = self.copy()
        return dlpack.export(array._span, stream, max_version, is_copy=array is not self)

    def item(self) -> Any:
        """The only element, as a Python number. It waits for the GPU."""
        if self.size != 1:
            raise ValueError(f"only an array of one element is a number or a truth, and this has {self.size}")
        return self._printable().item()

    def tolist(self) -> Any:
        return self._printable().tolist()

    def _printable(self) -> NDArray[Any]:
        """The same values on the host, in a type that NumPy has by itself."""
        return np.asarray(self.astype("float32") if self._type_name == "bfloat16" else self)

    def __bool__(self) -> bool:
        return bool(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError("only an integer with no axes can be an index")
        return operator.index(self.item())

    def __reduce__(self) -> tuple[Any, ...]:
        device = "cpu" if self._span.gpu is None else "auto"
        return functools.partial(asarray, device=device), (np.asarray(self),)

    def __format__(self, specification: str) -> str:
        return format(self.item(), specification) if specification else repr(self)

    def __repr__(self) -> str:
        values = np.array2string(self._printable(), separator=", ", prefix="Array(")
        return f"Array({values}, dtype={self._type_name}, device={self.device!r})"


class Ours(Operand):
    __slots__ = ()

    def __init__(self, array: Array) -> None:
        self.array, self.span = array, array._span
        self.stream = None if self.span.gpu is None else devices.stream(self.span.gpu)

    def empty(self, dtype: str | None = None, shape: Sequence[int] | None = None) -> Self:
        owner = self.stream or devices.cpu()
        span = owner.empty(self.span.shape if shape is None else shape, dtype or self.span.dtype)
        return self._fresh(Array(span), span)

    def empty_in_order(self, dtype: str | None) -> Self:
        span = (self.stream or devices.cpu()).empty_like(self.span, dtype or self.span.dtype)
        return self._fresh(Array(span), span)


def _keep_array(array: Array, stream: Device) -> None:
    keeper.hold(stream, array._span)


operands.KINDS[Array] = Ours
DISPATCHER.register(ArrayLibrary(Array, devices.stream, _keep_array))


def asarray(values: Any, dtype: Any = None, *, device: object = None, copy: bool | None = None) -> Array:
    """An :class:`Array` of `values`: an array of any library, or what `numpy.asarray` takes.

    `device` is `"cpu"`, `"gpu"`, `"gpu:N"`, or `"auto"` for a GPU if there is one. With neither that nor a
    `dtype` to change, the result shares the memory of `values`. `copy=True` forbids that, and `copy=False`
    demands it. Integers are made by rounding, and saturate.
    """
    shared = array = values if isinstance(values, Array) else Array(operands.share(values, copy is not False))
    gpu = array._span.gpu
    if device is not None and not (gpu is not None and str(device) in ("gpu", "cuda", "auto")):
        gpu = devices.named(device).gpu
    wanted = array._span.dtype if dtype is None else dtypes.name_of(dtype)
    if copy is False and (gpu, wanted) != (array._span.gpu, array._span.dtype):
        raise ValueError("another device or type needs a copy, which copy=False forbids")
    if gpu != array._span.gpu:
        array = _moved(array, gpu)
    if wanted != array._span.dtype:
        array = array.astype(wanted)
    return array.copy() if copy and array is shared else array


# Stored pickles name it.
asarray.__module__ = "ironwarp"


def _moved(array: Array, gpu: int | None) -> Array:
    src = array._span
    if src.gpu is not None and gpu is not None:
        return _moved(_moved(array, None), gpu)
    device = devices.of(src.gpu if gpu is None else gpu)
    dst = devices.of(gpu).empty(src.shape, src.dtype)
    host.interruptibly(lambda own: spans.copy(own, src, dst), device, array.nbytes / _BUS_RATE)
    # A copy to or from ordinary host memory is done on return.
    keeper.release_after_wait(device)
    return Array(dst)


def to_numpy(values: Any) -> NDArray[Any]:
    """Small arguments, such as weights, of any library and on any device."""
    if operands.is_dask(values):
        return to_numpy(values.compute())
    if operands.kind_of(values) is operands.NumPy:
        return masks.unmasked(values)
    return np.asarray(asarray(values))
