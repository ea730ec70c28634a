"""The elements that a mask keeps, and their indices. The length of each result depends on the data, so each call waits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .._calls import dispatch, labels, programs, symbols
from .._calls.deferred import Deferred
from .._calls.programs import DISPATCHER
from .._calls.run import NUMBER_TYPES, Borrowed
from .._calls.symbols import Symbol
from .._native import Pipeline, Program
from .._runtime import masks, operands
from . import arithmetic

# A capacity is rounded up to this many significant bits, so that similar counts share a plan. That wastes up to 1/16.
_CAPACITY_BITS = 5


def count_nonzero(a: Any, axis: int | tuple[int, ...] | None = None, *, keepdims: bool = False) -> Any:
    """How many elements are not 0: an `int`, or an array of the counts along `axis`. NaN counts."""
    if axis is None and not keepdims:
        return dispatch.fetch_integer(_counted, in_memory(a))
    return dispatch.call(_is_nonzero, a, None).sum(axis=axis, keepdims=keepdims)


def argwhere(a: Any) -> Any:
    """A row of `int64` indices for each element that is not 0, in row-major order."""
    return _compacted("argwhere", [], a)


def flatnonzero(a: Any) -> Any:
    """The `int64` index of each element that is not 0, among all the elements in row-major order."""
    return _compacted("argwhere", [], a, is_flat=True)


def nonzero(a: Any) -> tuple[Any, ...]:
    """For each axis, the `int64` indices of the elements that are not 0, in row-major order."""
    mask = in_memory(a)
    if not mask.shape:
        raise ValueError("nonzero needs an array with at least one axis")
    if len(mask.shape) == 1:
        return (flatnonzero(mask),)
    indices = argwhere(mask)
    return tuple(indices[:, axis] for axis in range(len(mask.shape)))


def masked(array: Any, mask: Any) -> Any:
    """`array[mask]`, for a mask of any type that has the shape of the first axes."""
    return _compacted("compress", [in_memory(array)], mask)


def capacity_for(count: int) -> int:
    step = 1 << max(count.bit_length() - _CAPACITY_BITS, 0)
    return -(-count // step) * step


def in_memory(array: Any) -> Any:
    """`array` without its labels. An array whose elements do not exist yet is refused."""
    if type(array) in operands.KINDS:
        return array
    if isinstance(array, Deferred):
        raise TypeError("a fused function cannot have a result whose length depends on the data")
    plain = labels.unlabelled(array)
    if operands.is_dask(plain):
        raise TypeError("the result's length depends on the data, so compute the Dask array first")
    is_numpys = type(plain) in NUMBER_TYPES or operands.kind_of(plain) is operands.NumPy
    return masks.unmasked(plain) if is_numpys else plain


def _compacted(name: str, sources: Sequence[Any], mask: Any, *, is_flat: bool = False) -> Any:
    """By the library's operation of that name. The mask becomes bytes once, for both the count and that operation."""
    mask = in_memory(mask)
    if operands.dtype_of(mask) not in ("bool", "uint8", "int8"):
        mask = dispatch.call(_is_nonzero, mask, None)
    count, arrays = dispatch.fetch_integer(_counted, mask), (*sources, mask)
    arguments = name, capacity_for(count), is_flat
    if (rows := DISPATCHER.call(arrays, _planned, False, None, arguments)) is None:
        borrowed, recipe = Borrowed(arrays), (_planned, False, None, arguments)
        program = DISPATCHER.cached(borrowed.inputs, recipe, lambda: _planned(borrowed.forms(), *arguments))
        rows = borrowed.produce(program)[0]
    return rows if count == arguments[1] else rows[:count]


def _planned(forms: Sequence[programs.Input], name: str, capacity: int, is_flat: bool) -> Program:
    """Its first result is the rows. The last of the inputs is the mask."""
    pipeline = Pipeline()
    *sources, mask = programs.symbols_for(pipeline, forms)
    arguments = {"capacity": capacity} | ({"flat": True} if is_flat else {})
    inputs = [[part, mask.value] for source in sources for part in source.values] or [[mask.value]]
    rows, counts = zip(*(pipeline.call(name, own, arguments) for own in inputs), strict=True)
    result = replace(sources[0], values=rows) if sources else Symbol(pipeline, rows, "int64")
    return programs.finished(pipeline, [result, *(Symbol(pipeline, (one,), "int64") for one in counts)])


def _counted(x: Symbol, _: None) -> Symbol:
    mask = _is_nonzero(x, None) if x.is_complex else x
    return Symbol(x.pipeline, (x.pipeline.call("count_nonzero", [mask.value], {})[0],), "int64")


def _is_nonzero(x: Symbol, _: None) -> Symbol:
    if not x.is_complex:
        return arithmetic.astype(x, None, "bool")
    return symbols.apply("calc", [x.part(0), x.part(1)], "bool", formula="max(a != 0, b != 0)")
