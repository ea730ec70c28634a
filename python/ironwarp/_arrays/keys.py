"""Takes apart a key of NumPy's advanced indexing: into a view for its slices, integers and `None`, and its arrays.

key                a[2, ::2, rows, None, mask]
the view           a[2, ::2, :, None, :, :]          axes 0 to 4 of the view
the arrays         rows on axis 1, and mask on axes 3 and 4
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import EllipsisType, NoneType
from typing import Any

import numpy as np

from .._runtime import operands
from . import indexing
from .arguments import as_indices

_BASIC_TYPES = frozenset({int, slice, NoneType, EllipsisType})
_ALL = slice(None)
_KINDS = {"b": "bool", "i": "int", "u": "int"}


@dataclass(slots=True)
class IndexArray:
    array: Any
    is_mask: bool
    axes: int
    """How many axes it indexes."""
    axis: int = 0
    """The first of those, in the view."""
    own_axis: int = 0
    """The same axis as the caller counts, for an error."""


@dataclass(slots=True)
class AdvancedKey:
    view: indexing.View | None
    """`None` if that is the whole array."""
    arrays: list[IndexArray]
    position: int
    """How many of the view's other axes come before the index arrays' shape."""

    def only_mask(self) -> IndexArray | None:
        """Its one array, if that is a mask whose kept elements stay in the place of its axes."""
        first = self.arrays[0]
        return first if first.is_mask and len(self.arrays) == 1 and first.axis == self.position else None


def advanced(key: Any, shape: tuple[int, ...], adopt: Callable[[Any], Any]) -> AdvancedKey | None:
    """`None` for a key of basic indexing. `adopt` makes any library's array one that goes with the indexed array."""
    if not isinstance(key, tuple):
        item = key if type(key) in _BASIC_TYPES else _item(key, adopt)
        if type(item) is not IndexArray:
            return None
        return (
            AdvancedKey(None, [_placed(item, shape, 0, 0)], 0) if item.axes else _taken_apart([item], shape)
        )
    if _BASIC_TYPES.issuperset(map(type, key)):
        return None
    items = [item if type(item) in _BASIC_TYPES else _item(item, adopt) for item in key]
    return _taken_apart(items, shape) if IndexArray in map(type, items) else None


def kind_of_elements(array: Any) -> str:
    """`"bool"`, `"int"` or `"other"`."""
    if type(array) is np.ndarray:
        return _KINDS.get(array.dtype.kind, "other")
    name = operands.dtype_of(array)
    return "bool" if name == "bool" else "int" if "int" in name else "other"


def _item(item: Any, adopt: Callable[[Any], Any]) -> Any:
    """An `IndexArray`, or else the item as it is, which basic indexing then takes or refuses."""
    if type(item) not in operands.KINDS:
        is_scalar = isinstance(item, np.generic | str) or not (
            hasattr(item, "shape") or hasattr(item, "__len__")
        )
        if is_scalar and not isinstance(item, bool | np.bool_):
            return item
        item = as_indices(item)
    if (kind := kind_of_elements(item)) == "other":
        raise IndexError(f"arrays used as indices must be of integers or booleans, not {item.dtype}")
    return IndexArray(adopt(item), kind == "bool", len(item.shape) if kind == "bool" else 1)


def _placed(item: IndexArray, shape: tuple[int, ...], axis: int, own_axis: int) -> IndexArray:
    if own_axis + item.axes > len(shape):
        raise indexing.too_many(len(shape), own_axis + item.axes)
    if item.is_mask and item.array.shape != shape[own_axis : own_axis + item.axes]:
        raise IndexError(
            f"a mask of the shape {tuple(item.array.shape)} does not match {shape} from axis {own_axis} on"
        )
    item.axis, item.own_axis = axis, own_axis
    return item


def _taken_apart(items: list[Any], shape: tuple[int, ...]) -> AdvancedKey:
    taken = [
        item.axes if type(item) is IndexArray else int(item is not None and item is not ...) for item in items
    ]
    if (spare := len(shape) - sum(taken)) < 0:
        raise indexing.too_many(len(shape), sum(taken))
    basic: list[Any] = []
    arrays: list[IndexArray] = []
    # For each array and each integer, its place in the key and the view's axes before it.
    places: list[tuple[int, int]] = []
    axis = own_axis = 0
    for place, item in enumerate(items):
        if item is ...:
            basic.append(item)
            axis, own_axis, spare = axis + spare, own_axis + spare, 0
        elif item is None or type(item) is slice:
            basic.append(item)
            axis += 1
        elif type(item) is not IndexArray:
            places.append((place, axis))
            basic.append(item)
        else:
            places.append((place, axis))
            basic += [_ALL] * item.axes or [None]
            # A boolean with no axes is a mask of a new axis.
            own = _placed(item, shape, axis, own_axis)
            arrays.append(own if item.axes else replace(own, array=np.array([bool(item.array)]), axes=1))
            axis += item.axes or 1
        own_axis += taken[place]

    is_whole = basic.count(_ALL) + min(basic.count(...), 1) == len(basic)
    view = None if is_whole else indexing.indexing(tuple(basic), shape)
    are_neighbours = places[-1][0] - places[0][0] < len(places)
    return AdvancedKey(view, arrays, places[0][1] if are_neighbours else 0)
