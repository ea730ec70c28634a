"""Reading and writing by integer arrays and masks: NumPy's advanced indexing, `take` and `put`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._calls.deferred import Deferred
from .._calls.dispatch import call, call_on
from .._calls.programs import DISPATCHER
from .._calls.run import NUMBER_TYPES
from .._calls.symbols import Number, Symbol
from .._runtime import dtypes, operands
from . import arithmetic, compaction
from .arguments import as_array, as_indices, refuse_out
from .keys import AdvancedKey, kind_of_elements


class _Indexing(NamedTuple):
    """The arguments of the library's `gather` and `scatter`."""

    axes: tuple[int, ...] | None
    mode: str = "raise"
    along: bool = False
    position: int | None = None
    error_axes: tuple[int, ...] | None = None

    def arguments(self, array: Symbol, indices: Sequence[Symbol]) -> dict[str, Any]:
        """Raises NumPy's errors for the axes and the shapes."""
        axes = self.axes and tuple(normalize_axis_index(axis, array.ndim) for axis in self.axes)
        shapes = [one.shape for one in indices]
        if self.along and axes:
            if indices[0].ndim != array.ndim:
                raise ValueError("`indices` and `arr` must have the same number of axes")
            shapes.append(tuple(1 if axis in axes else length for axis, length in enumerate(array.shape)))
        try:
            np.broadcast_shapes(*shapes)
        except ValueError:
            listed = " ".join(map(str, shapes))
            raise IndexError(f"shape mismatch: indices of the shapes {listed} do not broadcast") from None
        return self._replace(axes=axes)._asdict()


# What a key of one integer array comes to.
_ALONG_FIRST_AXIS = (_Indexing((0,), "raise", False, 0, (0,)),)


def take(a: Any, indices: Any, axis: int | None = None, out: None = None, mode: str = "raise") -> Any:
    """The slices of `axis` that `indices` name, or with no `axis` the elements, counted in row-major order.

    With `mode="raise"` a negative index counts from the end, and one out of range raises `IndexError`. To learn of that, the
    call waits for the GPU, unless the indices' type has no such value. `"wrap"` and `"clip"` never wait.
    """
    refuse_out(out)
    return call_on(_gathered, (as_array(a), _integers(indices)), None, _Indexing(_axes(axis), mode))


def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Any:
    """From each line along `axis`, the elements that its own `indices` name, as those of `argsort` do."""
    indices = _line_indices(indices, axis)
    return call_on(_gathered, (as_array(arr), indices), None, _Indexing(_axes(axis), along=axis is not None))


def put(a: Any, ind: Any, v: Any, mode: str = "raise") -> None:
    """Writes `v`, repeated as needed, to the elements of `a` that `ind` counts in row-major order.

    Of repeated writes the last wins. After an `IndexError`, `a` is as it was. `mode` is as in :func:`take`.
    """
    indices, values = _integers(ind), _values(v)
    shape, own = tuple(indices.shape), tuple(np.shape(values))
    if 0 in own:
        return
    if own not in ((), (1,), shape):
        values = take(values, np.arange(math.prod(shape)).reshape(shape), mode="wrap")
    _update(a, _scattered, values, [indices], _Indexing(None, mode))


def put_along_axis(arr: Any, indices: Any, values: Any, axis: int | None) -> None:
    """Writes `values` to the elements that :func:`take_along_axis` would read. Of repeated writes the last wins."""
    indexing = _Indexing(_axes(axis), along=axis is not None)
    _update(arr, _scattered, _values(values), [_line_indices(indices, axis)], indexing)


def compress(condition: Any, a: Any, axis: int | None = None, out: None = None) -> Any:
    """The slices of `axis` for which `condition` is not 0, or with no `axis` the elements. It waits for the GPU."""
    refuse_out(out)
    condition, a = as_array(condition), as_array(a)
    if len(condition.shape) != 1:
        raise ValueError("the condition must have one axis")
    if tuple(condition.shape) == (tuple(a.shape[:1]) if axis == 0 else tuple(a.shape)) and axis in (None, 0):
        return compaction.masked(a, condition)
    return take(a, compaction.flatnonzero(condition), axis)


def extract(condition: Any, arr: Any) -> Any:
    """The elements of `arr` for which `condition` is not 0, both in row-major order. It waits for the GPU."""
    condition, arr = as_array(condition), as_array(arr)
    if tuple(condition.shape) == tuple(arr.shape):
        return compaction.masked(arr, condition)
    return take(arr, compaction.flatnonzero(condition))


def read(array: Any, key: AdvancedKey) -> Any:
    """`array[key]`, of an `Array` or of a fused function's expression."""
    view, mask = array if key.view is None else array._viewed(key.view), key.only_mask()
    if mask is not None and mask.axis == 0 and not isinstance(array, Deferred):
        return compaction.masked(view, mask.array)
    indices, indexing = _as_integers(key)
    return call_on(_gathered, (view, *indices), None, indexing)


def write(array: Any, key: AdvancedKey, value: Any) -> None:
    """`array[key] = value`"""
    is_deferred, values, mask = isinstance(array, Deferred), _values(value), key.only_mask()
    values = values if type(values) in NUMBER_TYPES else array._adopted(values)
    if is_deferred and key.view is not None:
        raise view_refused()
    view = array if key.view is None else array._viewed(key.view)
    if mask is None:
        _update(view, _scattered, values, *_as_integers(key))
    elif is_deferred and type(values) in NUMBER_TYPES and dtypes.holds(array._type_name, values):
        # As arithmetic, it joins the kernel of its neighbours.
        later_axes = [None] * (array.ndim - mask.axis - mask.array.ndim)
        condition = mask.array[(..., *later_axes)] if later_axes else mask.array
        array._assign(None, (arithmetic.compute("where", condition, values, array),))
    else:
        _update(view, _scattered_by_mask, values, [mask.array], mask.axis)


def read_again(array: Any, indices: Any) -> Any:
    """`array[indices]` if the short path has that call's plan, whose types and shapes have been checked. Otherwise `None`."""
    return DISPATCHER.call((array, indices), _gathered, False, None, _ALONG_FIRST_AXIS)


def write_again(array: Any, key: Any, value: Any, *, is_mask: bool) -> bool:
    """The same for `array[key] = value`. Returns whether it has written."""
    build, arguments = (_scattered_by_mask, (0,)) if is_mask else (_scattered, _ALONG_FIRST_AXIS)
    return DISPATCHER.call((array, value, key), build, False, array, arguments) is not None


def view_refused() -> NotImplementedError:
    return NotImplementedError(
        "a fused function cannot assign to a view: its key may have only masks, integer arrays, `:` and `...`"
    )


def _as_integers(key: AdvancedKey) -> tuple[list[Any], _Indexing]:
    """An integer array for each indexed axis. Those of masks need no check."""
    indices: list[Any] = []
    axes: list[int] = []
    own_axes: list[int] = []
    mode = "clip"
    for one in key.arrays:
        if one.is_mask:
            indices += (np.nonzero if type(one.array) is np.ndarray else compaction.nonzero)(one.array)
        else:
            indices.append(one.array)
            mode = "raise"
        axes += range(one.axis, one.axis + one.axes)
        own_axes += range(one.own_axis, one.own_axis + one.axes)
    return indices, _Indexing(tuple(axes), mode, False, key.position, tuple(own_axes))


def _update(
    array: Any, build: Callable[..., Symbol], values: Any, indices: Sequence[Any], how: object
) -> None:
    """Has `build`'s result replace `array`. Only the selected elements are written, except in a fused function."""
    if isinstance(array, Deferred):
        result = call_on(build, (array, values, *indices), None, how)
        array._assign(None, (result,))  # type: ignore[attr-defined]
    elif not hasattr(array, "shape") or isinstance(array, np.generic):
        raise TypeError(f"a {type(array).__name__} cannot be written in place")
    elif (dtype := operands.dtype_of(array)) in dtypes.PARTS:
        whole = call(arithmetic.astype, values, None, dtype)
        _update(array.real, build, whole.real, indices, how)
        _update(array.imag, build, whole.imag, indices, how)
    else:
        call_on(build, (array, values, *indices), array, how)


def _gathered(inputs: Sequence[Symbol], _: None, indexing: _Indexing) -> Symbol:
    array, *indices = inputs
    arguments, pipeline = indexing.arguments(array, indices), array.pipeline
    parts = (
        pipeline.call("gather", [part, *(one.value for one in indices)], arguments) for part in array.values
    )
    return replace(array, values=tuple(part[0] for part in parts))


def _scattered(inputs: Sequence[Any], _: str | None, indexing: _Indexing) -> Symbol:
    return _written("scatter", inputs, indexing.arguments(inputs[0], inputs[2:]))


def _scattered_by_mask(inputs: Sequence[Symbol | Number], _: str | None, axis: int) -> Symbol:
    return _written("scatter_masked", inputs, {"axis": axis})


def _written(name: str, inputs: Sequence[Any], arguments: dict[str, Any]) -> Symbol:
    pipeline = inputs[0].pipeline
    return Symbol(
        pipeline, tuple(pipeline.call(name, [one.value for one in inputs], arguments)), inputs[0].dtype
    )


def _axes(axis: int | None) -> tuple[int] | None:
    return None if axis is None else (axis,)


def _integers(indices: Any) -> Any:
    """As NumPy's `take` and `put` do, it counts booleans as 0 and 1."""
    array = as_indices(indices)
    if (kind := kind_of_elements(array)) == "other":
        raise TypeError(f"indices must be integers, not {array.dtype}")
    return array if kind == "int" else call(arithmetic.astype, array, None, "uint8")


def _line_indices(indices: Any, axis: int | None) -> Any:
    array = as_indices(indices)
    if kind_of_elements(array) != "int":
        raise IndexError("`indices` must be an array of integers")
    if axis is None and len(array.shape) != 1:
        raise ValueError("with axis=None, `indices` must have one axis")
    return array


def _values(value: Any) -> Any:
    """An array, or one of Python's numbers, which needs no upload."""
    value = arithmetic.operand_of(value)
    return value if type(value) in NUMBER_TYPES else as_array(value)
