"""NumPy's basic indexing, which makes views."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._calls.symbols import Symbol
from .._native import Span


class View(NamedTuple):
    """The arguments of the library's `view`."""

    axes: tuple[int, ...]
    """For each axis of the view, that of the array, or -1 for a new one."""
    start: tuple[int, ...]
    step: tuple[int, ...]
    """These two are for each axis of the array."""
    shape: tuple[int, ...]
    """With -1 where the view has the array's whole axis."""

    def of_span(self, span: Span) -> Span:
        lengths, strides = span.shape, span.strides
        shape = [
            lengths[axis] if length < 0 else length
            for axis, length in zip(self.axes, self.shape, strict=True)
        ]
        own = [0 if axis < 0 else strides[axis] * self.step[axis] for axis in self.axes]
        return span.view(shape, own, sum(map(operator.mul, self.start, strides)))


def viewed(array: Symbol, _: None, view: tuple[tuple[int, ...], ...]) -> Symbol:
    """`view` has the fields of a `View`. An empty `start`, `step` or `shape` is the library's default."""
    axes, start, step, shape = view
    return array.viewed(axes=axes, start=start or None, step=step or None, shape=shape or None)


def reshaped(array: Symbol, _: None, lengths: tuple[int, ...]) -> Symbol:
    """The first axes that keep their lengths also keep their Dask chunks and their labels."""
    kept = 0
    while kept < min(array.ndim, len(lengths)) and array.shape[kept] == lengths[kept]:
        kept += 1
    return array.viewed("reshape", shape=lengths[kept:], kept=kept)


def transposition(order: Sequence[int]) -> View:
    return View(tuple(order), (0,) * len(order), (1,) * len(order), (-1,) * len(order))


def squeezing(lengths: Sequence[int], axis: int | Sequence[int] | None) -> View:
    ones = [own for own, length in enumerate(lengths) if length == 1]
    axes = ones if axis is None else np.lib.array_utils.normalize_axis_tuple(axis, len(lengths))
    if not set(axes) <= set(ones):
        raise ValueError(f"only an axis of length 1 can be squeezed out, not axis {axis} of {tuple(lengths)}")
    return indexing(tuple(0 if own in axes else slice(None) for own in range(len(lengths))), lengths)


def indexing(key: Any, lengths: Sequence[int]) -> View:
    """The view that `key` takes of an array of that shape."""
    axes: list[int] = []
    shape: list[int] = []
    starts: list[int] = []
    steps: list[int] = []
    for item in _spelled_out(key, len(lengths)):
        if item is None:
            axes.append(-1)
            shape.append(1)
            continue
        axis, length = len(starts), lengths[len(starts)]
        if isinstance(item, slice):
            chosen = range(length)[item]
            axes.append(axis)
            shape.append(-1 if chosen == range(length) else len(chosen))
            starts.append(chosen.start if chosen else 0)
            steps.append(chosen.step if len(chosen) > 1 else 1)
        elif -length <= item < length:
            starts.append(item % length)
            steps.append(1)
        else:
            raise IndexError(f"index {item} is out of bounds for axis {axis} with size {length}")
    return View(tuple(axes), tuple(starts), tuple(steps), tuple(shape))


def rows_of(span: Span, key: slice) -> Span:
    """The same for one slice of an array that has axes, which is the commonest key, in a fraction of the time."""
    (length, *shape), (stride, *strides) = span.shape, span.strides
    chosen = range(length)[key]
    step = chosen.step if len(chosen) > 1 else 1
    return span.view([len(chosen), *shape], [stride * step, *strides], chosen.start * stride)


def is_element(key: Any, ndim: int) -> bool:
    """Whether a valid `key` has an integer for each axis and nothing else. NumPy then gives a copy."""
    items = key if isinstance(key, tuple) else (key,)
    return len(items) == ndim and not any(
        item is None or item is Ellipsis or isinstance(item, slice) for item in items
    )


def too_many(ndim: int, count: int) -> IndexError:
    return IndexError(f"too many indices for array: it has {ndim} axes, but {count} were indexed")


def _spelled_out(key: Any, ndim: int) -> list[int | slice | None]:
    """With an index or a slice for every axis."""
    items = list(key) if isinstance(key, tuple) else [key]
    ellipses = [place for place, item in enumerate(items) if item is Ellipsis]
    if len(ellipses) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    count = sum(item is not None and item is not Ellipsis for item in items)
    if count > ndim:
        raise too_many(ndim, count)
    place = ellipses[0] if ellipses else len(items)
    items[place : place + 1] = [slice(None)] * (ndim - count)
    return [item if item is None or isinstance(item, slice) else _index(item) for item in items]


def _index(item: Any) -> int:
    try:
        return operator.index(item)
    except TypeError:
        raise IndexError(
            f"only integers, slices, `...`, None and arrays of integers or booleans are valid indices, not {item!r}"
        ) from None
