"""NumPy's basic indexing, which makes views."""

import operator
from typing import Any

import numpy as np

from .._native import Span


def indexed(span: Span, key: Any) -> Span:
    shape: list[int] = []
    strides: list[int] = []
    offset = 0
    axes = iter(enumerate(zip(span.shape, span.strides, strict=True)))
    for item in _spelled_out(key, span.ndim):
        if item is None:
            shape.append(1)
            strides.append(0)
            continue
        axis, (length, stride) = next(axes)
        if isinstance(item, slice):
            chosen = range(length)[item]
            shape.append(len(chosen))
            strides.append(stride * chosen.step if len(chosen) > 1 else stride)
            offset += stride * chosen.start
        elif -length <= item < length:
            offset += stride * (item % length)
        else:
            raise IndexError(f"index {item} is out of bounds for axis {axis} with size {length}")
    return span.view(shape, strides, offset)


def is_element(key: Any, ndim: int) -> bool:
    """Whether a valid `key` has an integer for each axis and nothing else. NumPy then gives a copy."""
    items = key if isinstance(key, tuple) else (key,)
    return len(items) == ndim and not any(
        item is None or item is Ellipsis or isinstance(item, slice) for item in items
    )


def _spelled_out(key: Any, ndim: int) -> list[int | slice | None]:
    """With an index or a slice for every axis."""
    items = list(key) if isinstance(key, tuple) else [key]
    ellipses = [place for place, item in enumerate(items) if item is Ellipsis]
    if len(ellipses) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    count = sum(item is not None and item is not Ellipsis for item in items)
    if count > ndim:
        raise IndexError(f"too many indices for array: it has {ndim} axes, but {count} were indexed")
    place = ellipses[0] if ellipses else len(items)
    items[place : place + 1] = [slice(None)] * (ndim - count)
    return [item if item is None or isinstance(item, slice) else _index(item) for item in items]


def _index(item: Any) -> int:
    if isinstance(item, bool | np.bool_ | list | tuple) or getattr(item, "ndim", 0) > 0:
        raise NotImplementedError(
            "indexing by masks and lists is not offered; ironwarp.where selects by a mask"
        )
    try:
        return operator.index(item)
    except TypeError:
        raise IndexError(f"only integers, slices, `...` and None are valid indices, not {item!r}") from None
