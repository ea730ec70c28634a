"""Functions that only move elements. For an `Array`, `flip`, `squeeze` and `ravel` give views where NumPy's do."""

import math
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .._calls import symbols
from .._calls.dispatch import call, call_on
from .._calls.symbols import Number, Symbol
from .._runtime import dtypes
from . import indexing
from .arguments import as_array
from .arithmetic import operand_of
from .values import Values

Axes = int | Sequence[int] | None

# The library's border for each of NumPy's modes.
_BORDERS = {
    "constant": "constant",
    "empty": "constant",
    "edge": "replicate",
    "reflect": "reflect101",
    "symmetric": "symmetric",
    "wrap": "wrap",
}


def concatenate(arrays: Sequence[Any], axis: int | None = 0, *, dtype: Any = None) -> Any:
    """The `arrays`, one after another along `axis`, or with `None` along their one flattened axis."""
    return call_on(
        _joined, _parts(arrays), None if dtype is None else dtypes.name_of(dtype), "concatenate", axis
    )


def stack(arrays: Sequence[Any], axis: int = 0, *, dtype: Any = None) -> Any:
    """The `arrays`, which have one shape, along a new axis that is the result's `axis`."""
    return call_on(
        _joined,
        _parts(arrays),
        None if dtype is None else dtypes.name_of(dtype),
        "stack",
        operator.index(axis),
    )


def pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    """`array` with a border: `"constant"`, `"edge"`, `"reflect"`, `"symmetric"` or `"wrap"`.

    `pad_width` and `constant_values` are each one number, a pair for before and after, or such a pair for each axis.
    """
    if not isinstance(mode, str) or mode not in _BORDERS or isinstance(pad_width, dict):
        raise NotImplementedError(f"pad takes a list of widths, and one of the modes {', '.join(_BORDERS)}")
    array = as_array(array)
    widths = np.asarray(pad_width)
    if widths.dtype.kind not in "iu":
        raise TypeError("pad_width must be whole numbers")
    if widths.size and widths.min() < 0:
        raise ValueError("pad_width cannot be negative")
    # Objects keep integers of any size exact.
    constants = np.asarray(constant_values, object)
    if constants.size != 1:
        constants = np.broadcast_to(constants, (array.ndim, 2))
    pairs = tuple(map(tuple, np.broadcast_to(widths, (array.ndim, 2)).tolist()))
    return call_on(_padded, (array, *map(operand_of, constants.flat)), None, pairs, _BORDERS[mode])


def roll(a: Any, shift: int | Sequence[int], axis: Axes = None) -> Any:
    """The elements moved by `shift` along `axis`, or in row-major order. Those that pass an end come back at the other."""
    return call(_rolled, a, None, _hashable(shift), _hashable(axis))


def flip(m: Any, axis: Axes = None) -> Any:
    """With the order of the elements reversed along `axis`, or along all axes."""
    m = as_array(m)
    axes = range(m.ndim) if axis is None else normalize_axis_tuple(axis, m.ndim)
    key = tuple(slice(None, None, -1 if own in axes else 1) for own in range(m.ndim))
    return _viewed(m, indexing.indexing(key, m.shape))


def squeeze(a: Any, axis: Axes = None) -> Any:
    """Without the axes of length 1, or without only `axis`."""
    a = as_array(a)
    return _viewed(a, indexing.squeezing(a.shape, axis))


def ravel(a: Any, order: str = "C") -> Any:
    """The elements in row-major order, along one axis."""
    if order != "C":
        raise NotImplementedError("only the order 'C' is offered")
    return a.ravel() if isinstance(a, Values) else call(_flat, a, None)


def _parts(arrays: Sequence[Any]) -> tuple[Any, ...]:
    if not (parts := tuple(map(as_array, arrays))):
        raise ValueError("there are no arrays to join")
    return parts


def _hashable(numbers: Any) -> tuple[int, ...] | None:
    return (
        None
        if numbers is None
        else tuple(map(operator.index, numbers if np.iterable(numbers) else [numbers]))
    )


def _viewed(array: Any, view: indexing.View) -> Any:
    return (
        array._viewed(view) if isinstance(array, Values) else call(indexing.viewed, array, None, tuple(view))
    )


def _flat(array: Symbol, _: None = None) -> Symbol:
    return array if array.ndim == 1 else indexing.reshaped(array, None, (math.prod(array.shape),))


def _joined(parts: Sequence[Symbol], asked: str | None, name: str, axis: int | None) -> Symbol:
    if axis is None:
        parts, axis = [_flat(part) for part in parts], 0
    if parts[0].ndim == 0 and name == "concatenate":
        raise ValueError("arrays with no axes cannot be concatenated")
    axis = normalize_axis_index(axis, parts[0].ndim + (name == "stack"))
    if asked in dtypes.PARTS or any(part.is_complex for part in parts):
        dtype = asked or np.result_type(*(part.dtype for part in parts)).name
        whole = [part.cast(dtype) for part in parts]
        return symbols.complex_of(
            *(_joined([one.part(index) for one in whole], None, name, axis) for index in (0, 1))
        )
    return symbols.apply(name, parts, asked, axis=axis)


def _padded(
    inputs: Sequence[Symbol | Number], _: None, widths: tuple[tuple[int, int], ...], border: str
) -> Symbol:
    """The inputs are the array, and then one constant, or one for each side of each axis."""
    array, *constants = inputs
    assert isinstance(array, Symbol)
    if not widths:
        return array
    steps = [widths]
    if len(constants) > 1:
        # As in NumPy, a later axis's constant fills the corners.
        sides = np.eye(len(constants), dtype=int).reshape(-1, array.ndim, 2) * widths
        steps = sides.tolist()
    for step, constant in zip(steps, constants, strict=True):
        before, after = zip(*step, strict=True)
        arguments = {"before": before, "after": after, "border": border}
        constants_parts = constant.values if isinstance(constant, Symbol) else (constant.value,)
        values = []
        for index, part in enumerate(array.values):
            # A real constant has no imaginary part, which is then the library's default of 0.
            own = constants_parts[index : index + 1] if border == "constant" else ()
            values += array.pipeline.call("pad", [part, *own], arguments)
        array = replace(array, values=tuple(values))
    return array


def _rolled(array: Symbol, _: None, shifts: tuple[int, ...], axes: tuple[int, ...] | None) -> Symbol:
    if axes is None:
        return indexing.reshaped(_rolled(_flat(array), None, shifts, (0,)), None, array.shape)
    totals = [0] * array.ndim
    for place in range(np.broadcast_shapes(len(shifts), len(axes))[0]):
        totals[normalize_axis_index(axes[place % len(axes)], array.ndim)] += shifts[place % len(shifts)]
    within = [total % max(length, 1) for total, length in zip(totals, array.shape, strict=True)]
    return array.viewed("roll", shift=within)
