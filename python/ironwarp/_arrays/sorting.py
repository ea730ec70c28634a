"""Sorting, distinct elements, and searching a sorted array."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from .._calls.dispatch import call, call_for_all, call_on, fetch_integer
from .._calls.symbols import Symbol
from . import compaction
from .arguments import as_array, as_indices

_KINDS = ("quicksort", "mergesort", "heapsort", "stable")
_UNIQUE_FLAGS = ("indices", "inverse", "counts")
# A result of `unique` is a view of its whole capacity, unless more than this many elements and this fraction are unused.
_MOST_UNUSED, _MOST_UNUSED_SHARE = 1 << 14, 1 / 16


def sort(
    a: Any, axis: int | None = -1, kind: str | None = None, order: None = None, *, stable: bool | None = None
) -> Any:
    """The elements in ascending order along `axis`, or with `axis=None` all of them in one row. NaN comes last.

    The sort is always stable, whatever `kind` and `stable` say, so -0 and 0 keep their order.
    """
    return call(_sorted, a, None, "sort", axis, kind, order is not None)


def argsort(
    a: Any, axis: int | None = -1, kind: str | None = None, order: None = None, *, stable: bool | None = None
) -> Any:
    """For each element of :func:`sort`'s result, the `int64` index along `axis` that it came from."""
    return call(_sorted, a, None, "argsort", axis, kind, order is not None)


def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Any:
    """For each element of `v`, the `int64` index at which inserting it would keep `a` sorted.

    With `side="right"` it goes after the elements that equal it. `sorter` has the indices that sort `a`, if `a` is not sorted
    itself. Elements of different types are compared exactly.
    """
    arrays = (as_array(a), as_array(v))
    return call_on(_searched, arrays if sorter is None else (*arrays, as_indices(sorter)), None, side)


def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, in ascending order. All NaNs count as one. It waits for the GPU.

    The flags add, in a tuple: the flat index at which each first occurs, each element's index among the distinct ones, and
    how often each occurs.
    """
    if not equal_nan:
        raise NotImplementedError("unique always counts all NaNs as one")
    flags = bool(return_index), bool(return_inverse), bool(return_counts)
    *results, count = call_for_all(_distinct, (compaction.in_memory(ar),), axis, flags)
    names, length = ["values", *itertools.compress(_UNIQUE_FLAGS, flags)], fetch_integer(_itself, count)
    results = [
        one if name == "inverse" else _cut(one, length) for name, one in zip(names, results, strict=True)
    ]
    return tuple(results) if len(results) > 1 else results[0]


def _distinct(inputs: Sequence[Symbol], _: None, axis: int | None, flags: tuple[bool, ...]) -> list[Symbol]:
    """The results of `unique` at their whole capacity, and last their length."""
    (array,) = inputs
    if axis is not None and normalize_axis_index(axis, array.ndim) + array.ndim != 1:
        raise NotImplementedError("unique finds distinct elements, and not distinct slices along an axis")
    values, *others = array.pipeline.call(
        "unique", [array.value], dict(zip(_UNIQUE_FLAGS, flags, strict=True))
    )
    return [replace(array, values=(values,)), *(Symbol(array.pipeline, (one,), "int64") for one in others)]


def _itself(array: Symbol, _: None) -> Symbol:
    return array


def _cut(array: Any, length: int) -> Any:
    """The first elements. They are copied where a view would keep much unused memory alive."""
    part, capacity = array[:length], array.shape[0]
    if capacity - length <= max(_MOST_UNUSED, capacity * _MOST_UNUSED_SHARE):
        return part
    # torch's name for `copy`.
    return part.clone() if hasattr(part, "clone") else part.copy()


def _sorted(array: Symbol, _: None, name: str, axis: int | None, kind: str | None, has_order: bool) -> Symbol:
    if has_order:
        raise ValueError("cannot specify order when the array has no fields")
    if kind is not None and kind not in _KINDS:
        raise ValueError(f"the sort's kind must be one of {', '.join(_KINDS)}, not {kind!r}")
    # As in NumPy, `argsort` takes an array with no axes as a row of one element.
    if name == "argsort" and array.ndim == 0 and axis in (0, -1):
        axis = None
    along = None if axis is None else normalize_axis_index(axis, array.ndim)
    values = tuple(array.pipeline.call(name, [array.value], {"axis": along}))
    return replace(array, values=values) if name == "sort" else Symbol(array.pipeline, values, "int64")


def _searched(inputs: Sequence[Symbol], _: None, side: str) -> Symbol:
    haystack, needles, *sorters = inputs
    if side not in ("left", "right"):
        raise ValueError(f"the side must be 'left' or 'right', not {side!r}")
    if haystack.ndim != 1:
        raise ValueError(f"the sorted array must have one axis, not {haystack.ndim}")
    pipeline, in_order = haystack.pipeline, haystack.value
    for sorter in sorters:
        if "int" not in sorter.dtype:
            raise TypeError(f"the sorter must be of integers, not of {sorter.dtype}")
        if sorter.shape != haystack.shape:
            raise ValueError(f"the sorter has the shape {sorter.shape}, but the array has {haystack.shape}")
        (in_order,) = pipeline.call("gather", [in_order, sorter.value], {"axes": (0,)})
    return Symbol(
        pipeline, tuple(pipeline.call("searchsorted", [in_order, needles.value], {"side": side})), "int64"
    )
